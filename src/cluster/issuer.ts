/** kubeadm's own token issuer: the URL under which AWS finds the key that signs the ServiceAccounts' tokens. */
import { hasAccountNamespace } from "../catalog/regions.js";
import type { AwsLock } from "../config/lock.js";
import { podIdentityFlags } from "./addons/pod-identity-flags.js";
import type { AwsCluster, Issuer } from "./model.js";
import { podIdentities } from "./pod-roles.js";

/** The only objects of the issuer's bucket. They have the paths at which the API server serves its own copies. */
export const ISSUER_OBJECT = { discovery: ".well-known/openid-configuration", keys: "openid/v1/jwks" } as const;

/** The audience of the tokens that pods exchange for credentials. */
export const STS_AUDIENCE = "sts.amazonaws.com";

type Located = Pick<AwsCluster, "names" | "aws">;

/** A token can outlive the last role by a year, so an issuer that has once been on stays accepted. */
export function resolveIssuer(
  cluster: Pick<AwsCluster, "podRoles" | "releases" | "version">,
  lock: AwsLock | undefined,
): Issuer | undefined {
  const signs = podIdentities(cluster).length > 0;
  return signs || lock?.acceptsIssuer ? { signs, admissionFlags: podIdentityFlags(cluster.version) } : undefined;
}

export const hasIssuer = (cluster: AwsCluster): boolean =>
  cluster.distribution === "kubeadm" && cluster.issuer?.signs === true;

export function issuerBucket<Account>({ names, aws }: Located, account: Account): [string, Account, string] {
  return names.issuerBucket(account, aws.region, hasAccountNamespace(aws.region));
}

/** What follows the bucket's name in the issuer's host name. */
export const issuerDomain = ({ aws }: Located): string => `.s3.${aws.region}.${aws.partition.domain}`;

/** IAM names the provider after this host, and so do the condition keys of a trust policy. */
export const issuerHost = (cluster: Located, account: string): string =>
  issuerBucket(cluster, account).join("") + issuerDomain(cluster);

export const issuerUrl = (cluster: Located, account: string): string => `https://${issuerHost(cluster, account)}`;
