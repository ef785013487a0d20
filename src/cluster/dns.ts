/** The cluster's part of a Route 53 hosted zone, and how its records are told from everybody else's. */

export interface DnsZone {
  readonly zoneId: string;
  readonly domain: string;
}

export const isSameZone = (one: DnsZone, other: DnsZone | undefined): boolean =>
  one.zoneId === other?.zoneId && one.domain === other.domain;

/** The types of record that external-dns creates for a host. A load balancer gets an A and an AAAA alias. */
export const HOST_TYPES = ["A", "AAAA", "CNAME"] as const;

/**
 * external-dns keeps a TXT record that names the owner of each record. The prefix is a label of its own, because the
 * default one would put the TXT record of the domain itself outside the domain.
 */
export const ownershipPrefix = (type: string): string => `_keelson-${type}.`;
/** Replaces the asterisk of a wildcard in the name of its TXT record. No host can have this label. */
export const WILDCARD_LABEL = "_wildcard";

/** The name of the TXT record that names the owner of a host's record of one type. */
export const ownershipName = (host: string, type: string): string =>
  ownershipPrefix(type.toLowerCase()) + host.replace(/^\*(?=\.)/, WILDCARD_LABEL);

export const CHALLENGE_PREFIX = "_acme-challenge.";

/** The parts of the owner's id. No two clusters have the same name in one Region of one account. */
export function dnsOwner<Account>(account: Account, region: string, cluster: string): (Account | string)[] {
  return ["keelson/", account, `/${region}/${cluster}`];
}

/** Whether a name is the domain, or a name below it. */
export const isUnder = (name: string, domain: string): boolean => `.${name}`.endsWith(`.${domain}`);

export const zoneArn = (partition: string, zoneId: string): `arn:${string}` =>
  `arn:${partition}:route53:::hostedzone/${zoneId}`;

/** The condition that limits a batch of changes. Route 53 compares names in lower case, without the final dot. */
export function changesOnly(names: readonly string[], types: readonly string[], actions: readonly string[]) {
  const key = "route53:ChangeResourceRecordSets";
  return {
    "ForAllValues:StringLike": { [`${key}NormalizedRecordNames`]: names },
    "ForAllValues:StringEquals": { [`${key}RecordTypes`]: types, [`${key}Actions`]: actions },
  };
}

/** The patterns that match the domain and every name below it. */
export const namesUnder = (domain: string): string[] => [domain, `*.${domain}`];
