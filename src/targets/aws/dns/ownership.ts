/** Tells the records that a cluster's controllers created from all others. */
import { CHALLENGE_PREFIX, HOST_TYPES, ownershipName } from "../../../cluster/dns.js";
import type { DnsRecord } from "../../../tools/aws/hosted-zones.js";

const firstValueOf = ({ set }: DnsRecord): string => set.ResourceRecords?.[0]?.Value?.replace(/^"|"$/g, "") ?? "";

function ownerIn(record: DnsRecord): string | undefined {
  const labels = record.type === "TXT" ? firstValueOf(record).split(",") : [];
  if (!labels.includes("heritage=external-dns")) return undefined;
  return labels.find((label) => label.startsWith("external-dns/owner="))?.split("=")[1];
}

/** Records that share a name and a type, such as weighted ones, each have their own owner. */
const keyOf = (name: string, { set }: DnsRecord): string => `${name} ${set.SetIdentifier ?? ""}`;

/** The names at which a record's TXT record may be. An A alias is filed as a CNAME or as an A, by external-dns's version. */
function ownershipNames({ name, type, set }: DnsRecord): string[] {
  if (!HOST_TYPES.some((one) => one === type)) return [];
  return [...(type === "A" && set.AliasTarget ? ["CNAME"] : []), type].map((filed) => ownershipName(name, filed));
}

/**
 * What external-dns created under this owner's id: the hosts' records, and then the TXT records that prove it.
 * external-dns can leave a TXT record behind, so a record that another owner claims too is only `disputed`.
 */
export function ownedRecords(
  records: readonly DnsRecord[],
  owner: string,
): { hosts: DnsRecord[]; proofs: DnsRecord[]; disputed: DnsRecord[] } {
  const claims = records.filter((record) => ownerIn(record) !== undefined);
  const owners = new Map(claims.map((claim) => [keyOf(claim.name, claim), ownerIn(claim)]));
  const ownersOf = (record: DnsRecord): string[] =>
    ownershipNames(record).flatMap((name) => owners.get(keyOf(name, record)) ?? []);
  const claimed = records.filter((record) => ownersOf(record).includes(owner));
  const isDisputed = (record: DnsRecord): boolean => ownersOf(record).some((other) => other !== owner);
  return {
    hosts: claimed.filter((record) => !isDisputed(record)),
    proofs: claims.filter((claim) => ownerIn(claim) === owner),
    disputed: claimed.filter(isDisputed),
  };
}

/** The value of a record with which some cert-manager answers a challenge. It also uses the value as the identifier. */
export function challengeKeyOf(record: DnsRecord): string | undefined {
  const value = firstValueOf(record);
  const isChallenge = record.type === "TXT" && record.name.startsWith(CHALLENGE_PREFIX);
  return isChallenge && record.set.SetIdentifier === `"${value}"` ? value : undefined;
}
