/** The parts from which the statements of the user's policies are built. */
import type { AwsCluster } from "../model.js";
import { TAG } from "../names.js";
import type { Statement } from "../policies.js";

export type Grant = Statement;
export type Condition = NonNullable<Grant["Condition"]>;

/** The characters that one list of the user's own names may take in a statement. */
const LIST_LENGTH = 3000;

/** A wildcard in its place would also match the buckets of a cluster whose name begins with this one's. */
export const OWN_ACCOUNT = "${aws:PrincipalAccount}";

/** Gives the items only when the cluster has the feature that needs them. */
export const when = <T>(needed: unknown, ...items: T[]): T[] => (needed ? items : []);

export const actionsOf = (service: string, ...names: string[]): string[] => names.map((name) => `${service}:${name}`);

/** Gives no statement when the cluster needs none of the actions, or has none of the resources. */
export function grant(
  Sid: string,
  actions: readonly string[],
  resources: readonly string[],
  Condition?: Condition,
): Grant[] {
  const [Action, Resource] = [[...new Set(actions)].sort(), [...new Set(resources)]];
  return when(Action.length > 0 && Resource.length > 0, { Sid, Action, Resource, ...(Condition && { Condition }) });
}

/** Spreads a list that grows with the cluster file over numbered statements, so that each fits in a policy. */
export function grantInParts(
  sid: string,
  items: readonly string[],
  build: (sid: string, part: readonly string[]) => Grant[],
): Grant[] {
  const parts: string[][] = [];
  for (const item of [...new Set(items)].sort()) {
    const last = parts.at(-1);
    if (last && JSON.stringify([...last, item]).length <= LIST_LENGTH) last.push(item);
    else parts.push([item]);
  }
  return parts.flatMap((part, index) => build(index === 0 ? sid : `${sid}${index + 1}`, part));
}

/** Escapes the characters that IAM would read as a wildcard or as the start of a policy variable. */
export const literal = (text: string): string => text.replace(/[*?$]/g, (character) => `\${${character}}`);

/** An ARN in the cluster's Region. The account is left open: no file states it, and a shared subnet has another. */
export const regionalArn = ({ aws }: AwsCluster, service: string, resource: string): string =>
  `arn:${aws.partition.id}:${service}:${aws.region}:*:${resource}`;

export const inRegion = ({ aws }: AwsCluster): Condition => ({ StringEquals: { "aws:RequestedRegion": aws.region } });

/** The call gives the cluster's tag to the resource that it creates. */
export const requestsTag = ({ name }: AwsCluster): Condition => ({
  StringEquals: { [`aws:RequestTag/${TAG.cluster}`]: name },
});

/** `requestsTag` for an action that takes no ARN, which would have named the Region. */
export const requestsTagInRegion = (cluster: AwsCluster): Condition => ({
  StringEquals: { ...requestsTag(cluster).StringEquals, ...inRegion(cluster).StringEquals },
});

export const hasTag = ({ name }: AwsCluster): Condition => ({
  StringEquals: { [`aws:ResourceTag/${TAG.cluster}`]: name },
});

/** For calls that AWS may authorize without the resource's tags. */
export const isNoOtherClusters = ({ name }: AwsCluster): Condition => ({
  StringEqualsIfExists: { [`aws:ResourceTag/${TAG.cluster}`]: name },
});
