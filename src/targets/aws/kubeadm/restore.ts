/** The first half of a restore. Each of these can be run again. */
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { generateIdentity, identityToRecipient } from "age-encryption";
import type { KubeadmCluster } from "../../../cluster/model.js";
import { BACKUP_OBJECT, NOT_FOUNDED } from "../../../cluster/names.js";
import { KeelsonError } from "../../../errors.js";
import type { Source } from "../../../operations/restore.js";
import { encrypt, writeBytes } from "../../../state/backup.js";
import { Instances } from "../../../tools/aws/instances.js";
import { takeInventory } from "../../../tools/aws/inventory/inventory.js";
import { Parameters } from "../../../tools/aws/parameters.js";
import { FolderShelf } from "../../talos/backups.js";
import type { TalosSession } from "../../talos/context.js";
import type { Recovery } from "../../talos/up.js";
import type { AwsSession } from "../context.js";
import { refuseNamesake } from "../infrastructure/state-diff.js";
import { BucketShelf } from "./backups.js";

/** Leaves an order for the next founder. Gives what takes that back, should no cluster come of it. */
export async function clearKubeadm(session: AwsSession, source: Source, seconds: number): Promise<() => Promise<void>> {
  const { aws, owner, record, run } = session;
  const cluster = session.asBuilt() as KubeadmCluster;
  const { names } = cluster;
  const found = await takeInventory(aws, cluster, owner);
  refuseNamesake(session, cluster, { foreign: found.filter((one) => one.owner !== owner) });
  const order = JSON.stringify(await orderFor(session, cluster, source));

  const [instances, parameters] = [new Instances(aws), new Parameters(aws)];
  const machines = await instances.of(cluster.name, owner);
  // One that still ran would publish its keys again, and answer for the old etcd.
  await instances.terminateAndWait(
    machines.flatMap(({ id, member }) => (member ? [id] : [])),
    seconds,
    run.signal,
  );
  await parameters.put(names.restoreParameter, order, "SecureString");
  if (record) {
    await parameters.remove([names.adminParameter, names.joinParameter]);
    if (await parameters.get(names.founderParameter))
      await parameters.put(names.founderParameter, NOT_FOUNDED, "String");
    const formerWorkers = machines.flatMap(({ id, pool }) => (pool ? [id] : []));
    await session.save({ ...record, founded: false, members: undefined, upgrading: undefined, formerWorkers });
  }
  return async () => {
    if (!session.record) await parameters.remove([names.restoreParameter]);
  };
}

/** A machine can fetch only from the bucket, and never gets the passphrase. */
async function orderFor(
  session: AwsSession,
  cluster: KubeadmCluster,
  source: Source,
): Promise<{ object: string; identity: string }> {
  const objectOf = (key: string, id: string): string => `${key}?versionId=${encodeURIComponent(id)}`;
  if (!source.isFile)
    return {
      object: objectOf(BACKUP_OBJECT.snapshots, source.name),
      identity: await new BucketShelf(session).identityOf(source.name),
    };
  const [bucket, identity, path] = [
    session.backupBucket,
    await generateIdentity(),
    join(session.workFolder, "import.age"),
  ];
  try {
    await writeBytes(path, encrypt(source.open(), { age: await identityToRecipient(identity) }));
    await bucket.ensure(cluster.aws.region, cluster.aws.tags, cluster.backups.keepDays);
    return { object: objectOf(BACKUP_OBJECT.imported, await bucket.upload(BACKUP_OBJECT.imported, path)), identity };
  } finally {
    await rm(path, { force: true });
  }
}

/** Talos' way: wipe etcd's data on each control plane that is left, and bootstrap again from the snapshot. */
export async function clearTalos(session: TalosSession, { name, isFile, header }: Source): Promise<Recovery> {
  const recovery = { secrets: header.keys.secrets ?? "", file: isFile ? name : new FolderShelf(session).pathOf(name) };
  const { record } = session;
  if (!record) return recovery;
  if (session.talos.secrets !== recovery.secrets)
    throw new KeelsonError(
      "The backup is of an earlier cluster of this name, whose secrets these nodes do not have",
      "Run `keelson down`, and then `keelson restore`.",
    );
  const members = Object.entries(session.talos.nodes).filter(([, node]) => node.controlPlane && node.configuration);
  const unwiped = members.map(([node]) => node);
  await session.save({
    ...record,
    founded: false,
    talos: { ...session.talos, bootstrap: undefined, kubernetes: undefined, recoverFrom: recovery.file, unwiped },
  });
  return recovery;
}
