/** The online rule about the existing roles that `podRoles` names. */
import { issuerHost, STS_AUDIENCE } from "../cluster/issuer.js";
import type { AwsCluster, PodRole } from "../cluster/model.js";
import { SERVICE } from "../cluster/roles.js";
import { type AccountFacts, FailedLookup } from "./account-facts.js";
import { many, matchesAny, type OneOrMany } from "./key-policy.js";
import type { AwsSubject, Rule } from "./rule.js";

type Conditions = Readonly<Record<string, Readonly<Record<string, OneOrMany<string>>>>>;

interface TrustStatement {
  readonly Effect?: string;
  readonly Principal?: "*" | Readonly<Record<string, OneOrMany<string>>>;
  readonly Action?: OneOrMany<string>;
  readonly NotAction?: OneOrMany<string>;
  readonly Condition?: Conditions;
}

/** How a pod asks for its role, and the statement that would allow it. */
interface Request {
  readonly kind: "Service" | "Federated";
  readonly principal: string;
  readonly actions: readonly string[];
  readonly keys: Readonly<Record<string, string>>;
}

function requestOf(cluster: AwsCluster, account: string, { namespace, serviceAccount }: PodRole): Request {
  if (cluster.eks)
    return {
      kind: "Service",
      principal: SERVICE.pods,
      actions: ["sts:AssumeRole", "sts:TagSession"],
      keys: {
        "aws:RequestTag/eks-cluster-name": cluster.name,
        "aws:RequestTag/kubernetes-namespace": namespace,
        "aws:RequestTag/kubernetes-service-account": serviceAccount,
      },
    };
  const host = issuerHost(cluster, account);
  return {
    kind: "Federated",
    principal: `arn:${cluster.aws.partition.id}:iam::${account}:oidc-provider/${host}`,
    actions: ["sts:AssumeRoleWithWebIdentity"],
    keys: { [`${host}:aud`]: STS_AUDIENCE, [`${host}:sub`]: `system:serviceaccount:${namespace}:${serviceAccount}` },
  };
}

/** The statement of a trust policy that lets this entry's pods, and no others, assume a role. */
export function trustStatement(cluster: AwsCluster, account: string, role: PodRole): object {
  const { kind, principal, actions, keys } = requestOf(cluster, account, role);
  return { Effect: "Allow", Principal: { [kind]: principal }, Action: actions, Condition: { StringEquals: keys } };
}

/** A condition on a key that Keelson does not know is taken to hold for an Allow, and not for a Deny. */
function conditionsHold({ Condition = {}, Effect }: TrustStatement, { keys }: Request): boolean {
  return Object.entries(Condition).every(([operator, tests]) =>
    Object.entries(tests).every(([key, patterns]) => {
      const value = Object.entries(keys).find(([name]) => name.toLowerCase() === key.toLowerCase())?.[1];
      if (value === undefined || !operator.includes("String")) return Effect === "Allow";
      const isLoose = /Like|IgnoreCase/.test(operator);
      return (isLoose ? matchesAny(patterns, value) : many(patterns).includes(value)) !== operator.includes("Not");
    }),
  );
}

function refusedActions(policy: string, request: Request): string[] {
  const statements = many((JSON.parse(policy) as { Statement?: OneOrMany<TrustStatement> }).Statement).filter((one) => {
    const { Principal = {} } = one;
    const isAnyone = Principal === "*" || many(Principal.AWS).includes("*");
    return (isAnyone || many(Principal[request.kind]).includes(request.principal)) && conditionsHold(one, request);
  });
  return request.actions.filter((action) => {
    const effects = statements
      .filter(({ Action, NotAction }) => matchesAny(Action ?? NotAction, action) === (Action !== undefined))
      .map(({ Effect }) => Effect);
    return effects.includes("Deny") || !effects.includes("Allow");
  });
}

export const roleTrustRule: Rule<AwsSubject & { readonly facts: AccountFacts }> = {
  id: "online/pod-role",
  severity: "error",
  mayWarn: true,
  explanation:
    "A role that `podRoles.<name>.role` names must exist, and its trust policy must let the ServiceAccount's pods assume it. EKS takes only roles of the cluster's own account. On kubeadm, a role of another account cannot be read, and gets a warning.",
  *find({ cluster, facts: { account, existingRoles } }) {
    for (const role of cluster.podRoles) {
      const { arn, namespace, serviceAccount } = role;
      if (!arn || existingRoles instanceof FailedLookup) continue;
      const [path, owner, found] = [[...role.path, "role"], arn.split(":")[4], existingRoles.get(arn)];
      if (owner !== account)
        yield cluster.eks
          ? {
              path,
              message: `EKS Pod Identity takes only roles of the cluster's account, ${account}`,
              hint: `Remove \`role\`, and give the pods a statement that allows sts:AssumeRole on ${arn}.`,
            }
          : {
              path,
              severity: "warning",
              message: `Keelson cannot read the role ${arn}, which belongs to another account`,
              hint: `The account ${owner} needs its own IAM OIDC provider for https://${issuerHost(cluster, account)}, which the role must trust.`,
            };
      else if (found?.arn !== arn)
        yield {
          path,
          doubtful: !cluster.eks || cluster.aws.extraTofu.length > 0,
          message: `The account ${account} has no role ${arn}`,
          hint: found ? `Write ${found.arn}.` : "Create the role, or remove `role` to have Keelson create one.",
        };
      else {
        const refused = refusedActions(found.trustPolicy, requestOf(cluster, account, role));
        if (refused.length > 0)
          yield {
            path,
            // On kubeadm, the provider that the role is to trust exists only after `up`.
            doubtful: !cluster.eks,
            message: `The trust policy of ${arn} does not allow ${refused.join(" and ")} to the pods of ${namespace}/${serviceAccount}`,
            hint: `Add this statement to the trust policy: ${JSON.stringify(trustStatement(cluster, account, role))}`,
          };
      }
    }
  },
};
