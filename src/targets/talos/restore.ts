/** What a restore adds to `up`: it wipes etcd's data on each control plane, and bootstraps from the snapshot. */
import { TALOS_LINES } from "../../catalog/talos.js";
import type { TalosCluster } from "../../cluster/talos/model.js";
import { Version } from "../../config/version.js";
import type { BackupSource } from "../../engine/backup-store.js";
import type { Change } from "../../engine/events.js";
import { failure } from "../../errors.js";
import type { ClusterRecord, TalosRecord } from "../../state/record.js";
import { DirectoryBackups, verifyFile } from "./backups.js";
import { configuredControlPlanes, type TalosContext } from "./context.js";
import type { Host } from "./hypervisor.js";

export function backupFileOf(context: TalosContext, { isFile, name }: BackupSource): string {
  return isFile ? name : new DirectoryBackups(context).pathOf(name);
}

/** The record of an existing cluster as a restore would store it. The plan is made from this, and stores nothing. */
export function recordForRestore(context: TalosContext, record: ClusterRecord, from: BackupSource): ClusterRecord {
  const { talos } = context;
  if (talos.secrets !== from.header.keys.secrets) {
    throw failure(
      "backup-unusable",
      "The backup is of an earlier cluster of this name, whose secrets these nodes do not have",
      "Run `keelson down`, and then `keelson restore`.",
    );
  }
  const request = {
    recoverFrom: backupFileOf(context, from),
    unwiped: configuredControlPlanes(talos).map(({ name }) => name),
    wiping: undefined,
  };
  return { ...record, founded: false, talos: { ...talos, ...request, bootstrap: undefined, kubernetes: undefined } };
}

/** The control planes get their configuration after the wipe and before Talos' upgrade, so their present Talos judges it. */
export function refuseKubernetesTooNew({ version }: TalosCluster, record: TalosRecord): void {
  for (const { name } of record.recoverFrom ? configuredControlPlanes(record) : []) {
    const talos = Version.parse(record.nodes[name]?.installer?.split(":").at(-1) ?? "");
    const newest = talos instanceof Version ? TALOS_LINES.get(talos.minor)?.kubernetes[1] : undefined;
    if (newest === undefined || version.minor <= newest) continue;
    throw failure(
      "unsupported",
      `${name} runs Talos ${talos}, which refuses Kubernetes ${version}, and Talos cannot be upgraded until etcd is restored. Nothing was changed.`,
      "Restore with the backup's kubernetes.version. Then raise that version, and run `keelson up`.",
    );
  }
}

/** A silent etcd proves that the wipe took effect only while every control plane answers on the Talos API. */
async function isEtcdGone(context: TalosContext, host: Host): Promise<boolean> {
  const talos = await context.nodes();
  const nodes = configuredControlPlanes(context.talos).filter(({ name }) => host.hasRootDisk(name));
  const versions = await Promise.all(nodes.map(({ address }) => talos.version(address)));
  return versions.every(Boolean) && !(await context.findEtcd());
}

/** Whether a control plane still has the disk on which etcd keeps its data. */
export function holdsEtcdData({ session }: TalosContext, host: Host): boolean {
  return configuredControlPlanes(session.record?.talos).some(({ name }) => host.hasRootDisk(name));
}

/** The rest of a restore that an earlier run stored. Its wipe is a loss until it has begun and the old etcd is gone. */
export async function planUnfinishedRestore(
  context: TalosContext,
  host: Host,
): Promise<{ change?: Change; notes: string[] }> {
  const { recoverFrom, unwiped, wiping, bootstrap } = context.session.record?.talos ?? {};
  if (!recoverFrom) return { notes: [] };
  if (!bootstrap) await verifyFile(context, recoverFrom);
  const change: Change = { address: "etcd", action: "replace", attributes: [`from the backup ${recoverFrom}`] };
  const wipesData = unwiped && holdsEtcdData(context, host) && !(wiping && (await isEtcdGone(context, host)));
  if (!wipesData) return { change, notes: [] };
  return {
    change: { ...change, loses: "all that was written to the cluster since that backup" },
    notes: [
      "An earlier `keelson restore` was interrupted, and the old etcd may still hold its data. `keelson up --allow-data-loss` finishes it. To keep the present data, run `keelson backup`, and then `keelson restore --allow-data-loss`.",
    ],
  };
}
