import { DEFAULT_QUOTAS } from "../catalog/aws-limits.js";
import type { AwsCluster } from "../cluster/model.js";
import { describeRoles } from "../cluster/roles.js";
import type { Path } from "../config/diagnostic.js";
import type { AwsSpec } from "../config/schema/cluster.js";
import { itemsAt, type Rule, writtenPools } from "./rule.js";

/** AWS's policies that allow reading any parameter. */
const READS_PARAMETERS =
  /::aws:policy\/(.*\/)?(AdministratorAccess|PowerUserAccess|ReadOnlyAccess|AmazonEC2RoleforSSM|AmazonSSM(ManagedInstanceCore|FullAccess|ReadOnlyAccess))$/;

function policyLists(spec: AwsSpec): [Path, readonly string[]][] {
  const podRoles = Object.entries(spec.eks?.podRoles ?? {}).map(
    ([name, role]) => [["eks", "podRoles", name], role] as const,
  );
  return [...writtenPools(spec), ...podRoles].map(([path, { policies = [] }]) => [[...path, "policies"], policies]);
}

/** Each managed policy that the file names. */
export function writtenPolicies(spec: AwsSpec): [Path, string][] {
  const { permissionsBoundary } = spec.aws;
  const boundary: [Path, string][] = permissionsBoundary ? [[["aws", "permissionsBoundary"], permissionsBoundary]] : [];
  return [...boundary, ...policyLists(spec).flatMap(([path, arns]) => itemsAt(path, arns))];
}

/** Each item whose key an earlier item has, paired with the first item that has the key. */
function* repeats<T>(items: readonly T[], keyOf: (item: T) => string): Generator<[T, T]> {
  const firsts = new Map<string, T>();
  for (const item of items) {
    const first = firsts.get(keyOf(item));
    if (first === undefined) firsts.set(keyOf(item), item);
    else yield [item, first];
  }
}

const accounts = (cluster: AwsCluster) =>
  describeRoles(cluster).flatMap(({ name, account }) => (account ? [{ name, ...account }] : []));

export const iamRules: readonly Rule[] = [
  {
    id: "iam/policy",
    severity: "error",
    explanation:
      "A policy lies in the region's partition. Its attachment has the names of the role and the policy as its address, so those must differ in more than punctuation.",
    *find({ spec, cluster: { aws } }) {
      for (const [path, arn] of writtenPolicies(spec))
        if (!arn.startsWith(`arn:${aws.partition.id}:`))
          yield { path, message: `${aws.region} cannot use ${arn}`, hint: `Start it with arn:${aws.partition.id}:.` };
      const attached = writtenPolicies(spec).filter(([path]) => path[0] !== "aws");
      const addressOf = ([path, arn]: [Path, string]): string =>
        `${path[0]}_${path.at(-3)}_${arn.split("/").at(-1)}`.replace(/[^A-Za-z\d]/g, "_");
      for (const [[path], [, first]] of repeats(attached, addressOf))
        yield { path, message: `This would get the address of ${first}`, hint: "Remove or rename one." };
    },
  },
  {
    id: "iam/reads-keys",
    severity: "warning",
    explanation:
      "On kubeadm the cluster's CA and its administrator's kubeconfig are SSM parameters. A worker that may read every parameter is an administrator.",
    *find({ spec, cluster }) {
      for (const [path, arn] of cluster.eks ? [] : writtenPolicies(spec)) {
        if (path[0] !== "pools" || !READS_PARAMETERS.test(arn)) continue;
        const message = `${arn.split("/").at(-1)} lets this pool read the cluster's keys`;
        yield { path, message, hint: "Remove it, or use a narrower one. Session Manager works without it." };
      }
    },
  },
  {
    id: "aws/attachment-quota",
    severity: "error",
    allowable: true,
    explanation:
      "An account starts with quotas of 10 managed policies for a role, and 5 security groups for an interface.",
    *find({ spec, cluster }) {
      const { policiesPerRole, groupsPerInterface } = DEFAULT_QUOTAS;
      const hint = "Merge some, or have the quota raised.";
      for (const [path, { length }] of policyLists(spec))
        if (length > policiesPerRole)
          yield { path, message: `These are ${length} policies, and the default quota is ${policiesPerRole}`, hint };
      for (const {
        path,
        securityGroups: { length },
      } of cluster.pools) {
        const message = `With the workers' own these are ${length + 1} groups, and the default quota is ${groupsPerInterface}`;
        if (length >= groupsPerInterface) yield { path: [...path, "securityGroups"], message, hint };
      }
    },
  },
  {
    id: "eks/access",
    severity: "error",
    explanation:
      "A principal has one access entry, which gives nothing without a policy or a group. EKS refuses service-linked roles, and groups that start with `system:`.",
    *find({ spec }) {
      const entries = Object.entries(spec.eks?.access ?? {}).map(([name, entry]) => ({ name, ...entry }));
      for (const { name, principal, policy, namespaces, groups = [] } of entries) {
        const at = ["eks", "access", name];
        const fault = (path: Path, message: string, hint: string) => ({
          path: [...at, ...path],
          message,
          hint,
          reads: [at],
        });
        if (!policy && groups.length === 0) yield fault([], "This entry allows nothing", "Add `policy` or `groups`.");
        if (namespaces && (!policy || namespaces.length === 0))
          yield fault(["namespaces"], "`namespaces` needs a policy, and at least one name", "Add them, or remove it.");
        if (principal.includes(":role/aws-service-role/"))
          yield fault(["principal"], "EKS takes no service-linked role", "Name another role.");
        for (const [path, group] of itemsAt(["groups"], groups))
          if (group.startsWith("system:"))
            yield fault(path, `EKS refuses the group ${group}`, "Use `policy: cluster-admin`, or a group of your own.");
      }
      for (const [{ name }, first] of repeats(entries, ({ principal }) => principal))
        yield {
          path: ["eks", "access", name, "principal"],
          message: `The entry ${first.name} has this principal too`,
          hint: "Merge the two.",
        };
    },
  },
  {
    id: "eks/pod-role",
    severity: "error",
    explanation: "A ServiceAccount has one role. Keelson gives Cilium's operator and the EBS driver theirs.",
    *find({ cluster }) {
      for (const [{ name, namespace, serviceAccount }, first] of repeats(
        accounts(cluster),
        (one) => `${one.namespace}/${one.serviceAccount}`,
      ))
        yield {
          path: ["eks", "podRoles", name.slice("pod-".length), "serviceAccount"],
          message: `${namespace}/${serviceAccount} already has the role ${first.name}`,
          hint: "Remove one.",
        };
    },
  },
];
