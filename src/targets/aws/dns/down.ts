import type { Change } from "../../../engine/events.js";
import type { Phase } from "../../../engine/phase.js";
import type { Resource } from "../../../engine/target.js";
import type { AwsContext } from "../context.js";
import { addressOf, distinctChanges, findRecords, readChallengeKeys, type Search, zonesOf } from "./records.js";

async function listDeletions(context: AwsContext, search?: Search): Promise<{ changes: Change[]; notes: string[] }> {
  const changes: Change[] = [];
  const notes: string[] = [];
  for (const zone of zonesOf(context)) {
    const { own, doubt } = await findRecords(context, zone, search);
    changes.push(...own.map((record): Change => ({ address: addressOf(zone, record), action: "delete" })));
    if (doubt) notes.push(doubt);
  }
  return { changes: distinctChanges(changes), notes };
}

/**
 * The phase belongs after the deletion of the instances and the roles, when external-dns can no longer create a record
 * again. It needs no Kubernetes API.
 */
export async function planRecordRemoval(
  context: AwsContext,
  hasNameConflict: boolean,
): Promise<{ phase?: Phase; notes: string[] }> {
  const zones = zonesOf(context);
  if (zones.length === 0) return { notes: [] };
  if (hasNameConflict)
    return { notes: ["The DNS records stay, because the other cluster of this name marks its own in the same way."] };
  const search = { challengeKeys: await readChallengeKeys(context) };
  const { changes, notes } = await listDeletions(context, search);
  const run = async (): Promise<void> => {
    // external-dns has gone on working since the plan.
    for (const zone of zones) {
      const { own, doubt } = await findRecords(context, zone, search);
      await context.services.hostedZones.remove(zone.zoneId, own);
      if (doubt && !notes.includes(doubt)) context.run.notify(doubt);
    }
  };
  return { phase: { id: "records", title: "Delete the DNS records", changes, run }, notes };
}

/** The records whose TXT records name this cluster, for the search for leftovers. */
export async function findRecordsLeft(context: AwsContext, owned: boolean): Promise<Resource[]> {
  return (await listDeletions(context)).changes.map(({ address }) => ({ description: address, owned }));
}
