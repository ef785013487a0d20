import type { Plan } from "../../engine/events.js";
import { writeLock } from "../../engine/lock-file.js";
import { KeelsonError } from "../../errors.js";
import { RECORD_FORMAT } from "../../state/record.js";
import { counted } from "../../words.js";
import type { AwsSession } from "./context.js";
import { bootDigests, isMadeAnew, isMember, keepsMajority, memberCount } from "./infrastructure/data-loss.js";
import type { Prepared } from "./plan.js";

/** With no majority left, no successor could join and none may found, so no flag allows this. */
export function refuseQuorumLoss(session: AwsSession, { changes }: Plan): void {
  const members = memberCount(session);
  const lost = changes.filter(({ address, loses, unfinished }) => isMember(address) && loses && !unfinished);
  if (lost.length === 0 || keepsMajority(lost.length, members)) return;
  throw new KeelsonError(
    `etcd would be without ${lost.length} of its ${counted(members, "member")}, and the cluster would not survive that. Nothing was changed.`,
    "If an edit causes it, undo the edit. If the machines are lost, `keelson restore` brings the cluster back from a backup.",
  );
}

/** `--yes` agrees to a plan unread, so it is not enough for these. */
export function refuseLosses({ changes }: Plan): void {
  const losses = changes.flatMap(({ address, action, loses }) =>
    loses ? [`  ${action} ${address}: loses ${loses}`] : [],
  );
  if (losses.length === 0) return;
  throw new KeelsonError(
    `The running cluster would not survive this plan whole, so nothing was changed:\n${losses.join("\n")}`,
    "Undo the edit that causes it. If you mean it, add --allow-data-loss.",
  );
}

/** Writes the lock file and the record before anything is applied, so that no resource exists without them. */
export async function commit(
  session: AwsSession,
  { cluster, lock, plan, addons, members, backups }: Prepared,
): Promise<void> {
  await writeLock(session, lock);
  const digests = Object.entries(bootDigests(cluster)).map(([address, digest]) => [
    address,
    isMadeAnew(address, plan.changes) ? digest : (session.record?.bootDigests[address] ?? digest),
  ]);
  const base = session.record ?? {
    format: RECORD_FORMAT,
    owner: session.owner,
    account: session.account,
    founded: false,
  };
  const kubeadm = { bootDigests: Object.fromEntries(digests), members: members.members, backupKey: backups.identity };
  await session.save({
    ...base,
    lock,
    extraTofu: cluster.aws.extraTofu.length > 0 || undefined,
    ...kubeadm,
    upgrading: members.changes.length > 0 ? session.record?.upgrading : undefined,
    ...addons.certificates,
  });
}
