/** Finds and deletes the records that the cluster's controllers have created in Route 53. */
import { type DnsZone, dnsOwner, isSameZone, isUnder } from "../../../cluster/dns.js";
import type { Change } from "../../../engine/events.js";
import { KeelsonError } from "../../../errors.js";
import { isAwsError } from "../../../tools/aws/client.js";
import type { DnsRecord } from "../../../tools/aws/hosted-zones.js";
import { listOf } from "../../../words.js";
import type { AwsContext } from "../context.js";
import { challengeKeyOf, ownedRecords } from "./ownership.js";

export interface FoundRecords {
  /** In the order of deletion. The proof of ownership goes last, so that an interrupted run can be repeated. */
  readonly own: readonly DnsRecord[];
  /** Those of `own` that lead clients to the cluster. */
  readonly hosts: readonly DnsRecord[];
  /** Says which records may be the cluster's, and stay. */
  readonly doubt?: string;
  readonly isDenied?: true;
}

export interface Search {
  /** The values with which the cluster's cert-manager answers challenges, or nothing if the API cannot say. */
  readonly challengeKeys?: ReadonlySet<string> | undefined;
  /** The zone and the domain that the cluster goes on using. */
  readonly kept?: DnsZone | undefined;
}

/** The zones in which the cluster may have records: those that the state remembers, and that of the cluster file. */
export function zonesOf({ session: { record, desired } }: AwsContext): DnsZone[] {
  const known = record?.dnsZones ?? [];
  return desired.dns && !known.some((zone) => isSameZone(zone, desired.dns)) ? [...known, desired.dns] : known;
}

export async function findRecords(context: AwsContext, zone: DnsZone, search: Search = {}): Promise<FoundRecords> {
  const { challengeKeys, kept } = search;
  const owner = dnsOwner(context.account, context.access.region, context.session.desired.name).join("");
  let records: DnsRecord[];
  try {
    records = await context.services.hostedZones.records(zone);
  } catch (error) {
    // Route 53 also denies access to a zone of another account, so no permission may ever be enough.
    if (!isAwsError(error, "AccessDenied")) throw error;
    const doubt = `Keelson may not read the zone ${zone.zoneId}, so the cluster's records under ${zone.domain} stay. Their TXT records name the owner ${owner}.`;
    return { own: [], hosts: [], doubt, isDenied: true };
  }
  if (kept?.zoneId === zone.zoneId) records = records.filter(({ name }) => !isUnder(name, kept.domain));
  const { hosts, proofs, disputed } = ownedRecords(records, owner);
  const challenges = records.filter((record) => challengeKeyOf(record) !== undefined);
  const answers = challenges.filter((record) => challengeKeys?.has(challengeKeyOf(record) ?? ""));
  const staying = (what: string, found: readonly DnsRecord[], why: string): string[] => {
    const names = [...new Set(found.map(({ name }) => name))];
    return names.length > 0
      ? [`The zone ${zone.zoneId} has ${what} at ${listOf(names)}. They stay, because ${why}.`]
      : [];
  };
  const others = challenges.filter((one) => !answers.includes(one));
  const doubt = [
    ...staying("ACME challenge records", others, "nothing shows that they are this cluster's"),
    ...staying("A records", disputed, "their TXT records name both this cluster and another owner"),
  ].join(" ");
  return { own: [...hosts, ...answers, ...proofs], hosts, ...(doubt && { doubt }) };
}

/** A challenge record names no owner, but the Challenge that it answers has its value. */
export async function readChallengeKeys(context: AwsContext): Promise<Set<string> | undefined> {
  try {
    const { api } = (await context.connect()) ?? {};
    const list = await api?.get<{ items: { spec: { key: string } }[] }>("/apis/acme.cert-manager.io/v1/challenges");
    return list && new Set(list.items.map(({ spec }) => spec.key));
  } catch (error) {
    if (!(error instanceof KeelsonError)) throw error;
    return undefined;
  }
}

export function addressOf({ zoneId }: DnsZone, { name, type, set }: DnsRecord): string {
  return [`record.${zoneId}`, name, type, set.SetIdentifier?.replaceAll('"', "") ?? []].flat().join("/");
}

/** Two domains may overlap in one zone, so a record can be found twice. */
export const distinctChanges = (changes: readonly Change[]): Change[] => [
  ...new Map(changes.map((change) => [change.address, change])).values(),
];
