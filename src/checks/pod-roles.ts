/** The rules about the entries of `podRoles` and `eks.podRoles`. */
import { INLINE_POLICY_CHARACTERS } from "../catalog/aws-limits.js";
import { PROBE } from "../cluster/addons/pod-identity/release.js";
import { OPTIONAL_RELEASE } from "../cluster/addons/release.js";
import { EBS_ACCOUNT } from "../cluster/addons/storage.js";
import type { AwsCluster, PodRole } from "../cluster/model.js";
import { formatPath, type Path } from "../config/diagnostic.js";
import type { StatementSpec } from "../config/schema/pod-roles.js";
import { quote } from "../words.js";
import { type Finding, itemsAt, type Rule } from "./rule.js";

/** The ServiceAccounts of Keelson's own add-ons that can take no role from the user, by `<namespace>/<name>`. */
export function addonAccounts({
  eks,
  storage,
  releases,
}: Pick<AwsCluster, "eks" | "storage" | "releases">): Map<string, string> {
  const system = (addon: string, ...names: string[]) => names.map((name) => [`kube-system/${name}`, addon] as const);
  const { podIdentity, podIdentityWebhook } = OPTIONAL_RELEASE;
  // On kubeadm, these pods must start before any pod can be given a role.
  const first = [
    ...system("Cilium", "cilium", "cilium-envoy"),
    ...system("the cloud controller", "cloud-controller-manager"),
    ...system(podIdentity, PROBE.accountOf(podIdentity), podIdentityWebhook, PROBE.accountOf(podIdentityWebhook)),
  ];
  return new Map([
    ...system("Cilium", "cilium-operator"),
    ...(storage ? system("the EBS CSI driver", EBS_ACCOUNT) : []),
    ...(eks ? [] : first),
    ...releases.flatMap(({ name, namespace, role }) =>
      role ? [[`${namespace}/${role.serviceAccount}`, name] as const] : [],
    ),
  ]);
}

function* conflicts(cluster: AwsCluster): Generator<Finding> {
  const addons = addonAccounts(cluster);
  const accountOf = ({ namespace, serviceAccount }: PodRole): string => `${namespace}/${serviceAccount}`;
  for (const [index, role] of cluster.podRoles.entries()) {
    const [account, earlier] = [accountOf(role), cluster.podRoles.slice(0, index)];
    const [path, rival] = [[...role.path, "serviceAccount"], earlier.find((one) => accountOf(one) === account)];
    if (earlier.some(({ name }) => name === role.name))
      yield {
        path: role.path,
        atKey: true,
        message: `The role ${role.name} is in both podRoles and eks.podRoles`,
        hint: "Remove the entry from eks.podRoles, or rename one of the two.",
      };
    else if (addons.has(account))
      yield {
        path,
        message: `${account} is a ServiceAccount of ${addons.get(account)}, whose permissions Keelson manages`,
        hint: "Remove this role, or give it another ServiceAccount.",
      };
    else if (rival)
      yield {
        path,
        message: `${account} already has the role ${formatPath(rival.path)}`,
        hint: "Merge the two roles, or give this one another ServiceAccount.",
      };
  }
}

/** IAM completes a short ARN with wildcards, unless one of its fields is empty. A policy variable has colons of its own. */
const lacksField = (arn: string): boolean => arn.includes("::") && arn.replace(/\$\{.*?\}/g, "x").split(":").length < 6;

function* statementFaults(statement: StatementSpec, path: Path, { aws }: AwsCluster): Generator<Finding> {
  for (const [key, example] of [
    ["Action", "s3:GetObject"],
    ["Resource", '"*"'],
  ] as const) {
    const written = ([key, `Not${key}`] as const).filter((one) => statement[one] !== undefined);
    const [first, second] = written;
    if (!first)
      yield {
        path,
        message: `The statement has no ${key}`,
        hint: `Add ${key}, such as \`${key}: ${example}\`, or Not${key}.`,
      };
    else if (second)
      yield {
        path: [...path, second],
        atKey: true,
        message: `A statement cannot have both ${first} and ${second}`,
        hint: "Remove one of the two, or write two statements.",
      };
    else if (statement[first]?.length === 0)
      yield { path: [...path, first], message: `${first} is empty`, hint: `List at least one, such as ${example}.` };
  }
  for (const key of ["Resource", "NotResource"] as const) {
    const value = statement[key];
    const arns = typeof value === "string" ? [[[...path, key], value] as const] : itemsAt([...path, key], value);
    for (const [place, arn] of arns)
      if (/^arn:[^:*?$]*:/.test(arn) && !arn.startsWith(`arn:${aws.partition.id}:`))
        yield {
          path: place,
          message: `IAM refuses ${arn} in the partition of ${aws.region}`,
          hint: `Start the ARN with arn:${aws.partition.id}:.`,
        };
      else if (lacksField(arn))
        yield {
          path: place,
          message: `IAM refuses ${arn}, which lacks one of an ARN's six fields`,
          hint: `Write arn:<partition>:<service>:<Region>:<account>:<resource>, and keep the colon of an empty field, as in arn:${aws.partition.id}:s3:::bucket.`,
        };
  }
  const [character] = /[^ -\u00ff]/u.exec(JSON.stringify(statement)) ?? [];
  if (character)
    yield {
      path,
      message: `IAM does not take the character ${quote(character)} in a policy`,
      hint: "Use only Latin-1 characters. In an ARN or a StringLike condition, ? matches any one character.",
    };
}

function* policyFaults({ path: parent, statements }: PodRole, cluster: AwsCluster): Generator<Finding> {
  const list = [...parent, "statements"];
  for (const [index, statement] of statements.entries()) {
    const path = [...list, index];
    for (const fault of statementFaults(statement, path, cluster)) yield { ...fault, reads: [path] };
    if (statement.Sid && statements.slice(0, index).some(({ Sid }) => Sid === statement.Sid))
      yield {
        path: [...path, "Sid"],
        message: `Another statement of this role has the Sid ${statement.Sid}`,
        hint: "Rename or remove one of the two ids.",
      };
  }
  const Statement = statements.map((one) => ({ Effect: "Allow", ...one }));
  const { length } = JSON.stringify({ Version: "2012-10-17", Statement }).replace(/\s/g, "");
  if (length > INLINE_POLICY_CHARACTERS)
    yield {
      path: list,
      atKey: true,
      message: `The inline policy has ${length} characters, and IAM takes ${INLINE_POLICY_CHARACTERS} for a role`,
      hint: "Use wildcards, or move some statements to a managed policy, and name it in `policies`.",
    };
}

export const podRoleRules: readonly Rule[] = [
  {
    id: "eks/pod-role",
    severity: "error",
    explanation:
      "A ServiceAccount can have only one IAM role, on EKS and on kubeadm, and a name can be in only one of `podRoles` and `eks.podRoles`. Keelson manages the permissions of its own add-ons.",
    find: ({ cluster }) => conflicts(cluster),
  },
  {
    id: "iam/statement",
    severity: "error",
    explanation:
      "A statement has one of `Action` and `NotAction`, and one of `Resource` and `NotResource`, in the Region's partition. IAM also refuses a repeated `Sid`, a character outside Latin-1, and an inline policy of more than 10,240 characters.",
    *find({ cluster }) {
      for (const role of cluster.podRoles) yield* policyFaults(role, cluster);
    },
  },
  {
    id: "iam/existing-role",
    severity: "error",
    explanation:
      "Keelson does not change a role that `role` names, so such an entry takes neither `policies` nor `statements`. The role must be in the Region's partition, and cannot be a service-linked role.",
    *find({ cluster: { podRoles, aws } }) {
      for (const { path, arn, policies, statements } of podRoles) {
        if (!arn) continue;
        for (const [key, { length }] of Object.entries({ policies, statements }))
          if (length > 0)
            yield {
              path: [...path, key],
              atKey: true,
              message: `Keelson does not change an existing role, so it cannot give it ${key}`,
              hint: `Remove \`${key}\`, or remove \`role\` to have Keelson create a role.`,
            };
        if (!arn.startsWith(`arn:${aws.partition.id}:`))
          yield {
            path: [...path, "role"],
            message: `The region ${aws.region} cannot use ${arn}, which is in another partition`,
            hint: `Start the ARN with arn:${aws.partition.id}:.`,
          };
        if (arn.includes(":role/aws-service-role/"))
          yield {
            path: [...path, "role"],
            message: "Only its own AWS service can assume a service-linked role",
            hint: "Name another role, or remove `role` to have Keelson create one.",
          };
      }
    },
  },
];
