/** external-dns forgets a zone or a domain that has left the cluster file, so `up` deletes the records there. */
import { type DnsZone, isSameZone } from "../../../cluster/dns.js";
import type { Change } from "../../../engine/events.js";
import type { Phase } from "../../../engine/phase.js";
import type { AwsContext } from "../context.js";
import { addressOf, distinctChanges, findRecords, readChallengeKeys, type Search, zonesOf } from "./records.js";

export interface FormerZonePlan {
  /** The phase belongs after the charts, when external-dns has neither the settings nor the rights for these names. */
  readonly phase?: Phase;
  readonly notes: readonly string[];
}

export async function planFormerZones(context: AwsContext): Promise<FormerZonePlan> {
  const kept = context.session.desired.dns;
  const former = zonesOf(context).filter((zone) => !isSameZone(zone, kept));
  if (former.length === 0) return { notes: [] };
  const search = { kept, challengeKeys: await readChallengeKeys(context) };
  const changes: Change[] = [];
  const notes: string[] = [];
  for (const zone of former) {
    const { own, hosts, doubt } = await findRecords(context, zone, search);
    for (const record of own) {
      const loses = hosts.includes(record) && { loses: `the DNS name ${record.name}` };
      changes.push({ address: addressOf(zone, record), action: "delete", ...loses });
    }
    if (doubt) notes.push(doubt);
  }
  const shown = new Set(changes.map(({ address }) => address));
  const run = async (): Promise<void> => {
    for (const zone of former) await leave(context, zone, search, shown);
  };
  const label = { id: "records", title: "Delete the DNS records of a former domain" };
  return { phase: { ...label, changes: distinctChanges(changes), run }, notes };
}

/** The state remembers the zone until none of the cluster's records is left in it. */
async function leave(context: AwsContext, zone: DnsZone, search: Search, shown: ReadonlySet<string>): Promise<void> {
  const { services, session, run } = context;
  const { own, isDenied } = await findRecords(context, zone, search);
  if (isDenied) return;
  if (own.some((record) => !shown.has(addressOf(zone, record)))) {
    run.notify(
      `The cluster has created records under ${zone.domain} since the plan. Run \`keelson up\` again to delete them.`,
    );
    return;
  }
  await services.hostedZones.remove(zone.zoneId, own);
  const dnsZones = session.record?.dnsZones?.filter((other) => !isSameZone(other, zone));
  await session.update({ dnsZones: dnsZones?.length ? dnsZones : undefined });
}
