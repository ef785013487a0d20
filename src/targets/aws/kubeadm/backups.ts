/**
 * kubeadm's backups are the versions of one object in a bucket that outlives the cluster. The control plane has only
 * the public half of their key. The other half is in the record, and in the bucket under the passphrase.
 */

import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { generateIdentity, identityToRecipient } from "age-encryption";
import type { AwsCluster, KubeadmCluster } from "../../../cluster/model.js";
import { BACKUP_OBJECT } from "../../../cluster/names.js";
import { identityOf, type Shelf } from "../../../engine/backup-store.js";
import type { Change } from "../../../engine/events.js";
import { KeelsonError } from "../../../errors.js";
import { type Bytes, decrypt, encrypt } from "../../../state/backup.js";
import type { ObjectVersion } from "../../../tools/aws/backup-bucket.js";
import { Instances } from "../../../tools/aws/instances.js";
import type { AwsSession } from "../context.js";
import { runJob } from "./jobs.js";

export interface BucketPlan {
  readonly identity: string | undefined;
  readonly changes: Change[];
}

async function settingsOf(cluster: KubeadmCluster, identity: string): Promise<string> {
  const { everySeconds } = cluster.backups;
  return JSON.stringify({
    format: 1,
    recipient: await identityToRecipient(identity),
    everySeconds,
    cluster: identityOf(cluster),
  });
}

export async function planBucket(
  { backupBucket: bucket, record }: AwsSession,
  cluster: AwsCluster,
): Promise<BucketPlan> {
  if (cluster.distribution !== "kubeadm") return { identity: undefined, changes: [] };
  const identity = record?.backupKey ?? (await generateIdentity());
  const [days, stored] = await Promise.all([bucket.retention(), bucket.read(BACKUP_OBJECT.settings)]);
  const address = `backups.${bucket.name}`;
  if (!stored) return { identity, changes: [{ address, action: "create" }] };
  const attributes = [
    ...(days === cluster.backups.keepDays ? [] : [`older backups expire after ${cluster.backups.keepDays} days`]),
    ...(stored === (await settingsOf(cluster, identity))
      ? []
      : [
          record?.backupKey
            ? "schedule"
            : "takes this cluster's backups from now on, and the older ones then begin to expire",
        ]),
  ];
  return { identity, changes: attributes.length > 0 ? [{ address, action: "update", attributes }] : [] };
}

/** The settings go last: with them, the control plane starts to use the key. */
export async function ensureBucket(
  { backupBucket: bucket, passphrase, world }: AwsSession,
  cluster: KubeadmCluster,
  identity: string,
): Promise<void> {
  await bucket.ensure(cluster.aws.region, cluster.aws.tags, cluster.backups.keepDays);
  const sealed = await buffer(encrypt(Readable.from([Buffer.from(identity)]), { passphrase }, world.keyDerivation));
  await bucket.write(BACKUP_OBJECT.key(await identityToRecipient(identity)), sealed);
  await bucket.write(BACKUP_OBJECT.settings, await settingsOf(cluster, identity));
}

/** On the first control plane that can. Gives the backup's id. */
export async function takeSnapshot(session: AwsSession, cluster: AwsCluster, seconds: number): Promise<string> {
  const { nodes } = session.world.machines.lacking;
  if (nodes)
    throw new KeelsonError(
      `A control plane takes the backup. ${nodes}`,
      "Use a sandbox that was started with --nodes.",
    );
  const machines = await new Instances(session.aws).of(cluster.name, session.owner);
  let failure = new KeelsonError("No control plane is running", "`keelson restore` brings one back from a backup.");
  for (const machine of machines.filter(({ member, state }) => member && state === "running")) {
    try {
      return await runJob(
        session,
        cluster,
        machine,
        { what: "take a backup", script: "/opt/keelson/backup.sh" },
        seconds,
      );
    } catch (error) {
      if (!(error instanceof KeelsonError)) throw error;
      failure = error;
    }
  }
  throw failure;
}

export class BucketShelf implements Shelf {
  readonly location: string;
  readonly #session: AwsSession;

  constructor(session: AwsSession) {
    this.#session = session;
    this.location = `s3://${session.backupBucket.name}`;
  }

  async list() {
    const versions = await this.#session.backupBucket.versions(BACKUP_OBJECT.snapshots);
    return versions.map(({ id, time, bytes }) => ({ id, takenAt: time.toISOString(), bytes }));
  }

  take(seconds: number): Promise<string> {
    return takeSnapshot(this.#session, this.#session.written, seconds);
  }

  async *open(id: string): Bytes {
    const { body, recipient } = await this.#session.backupBucket.open(versionOf(id));
    yield* decrypt(body, { age: await this.#identityFor(recipient) }, id);
  }

  /** The key that opens a backup. */
  async identityOf(id: string): Promise<string> {
    const { body, recipient } = await this.#session.backupBucket.open(versionOf(id));
    body.destroy();
    return this.#identityFor(recipient);
  }

  destroy(): Promise<void> {
    return this.#session.backupBucket.destroy();
  }

  async #identityFor(recipient: string): Promise<string> {
    const { record, backupBucket: bucket, passphrase } = this.#session;
    if (record?.backupKey && (await identityToRecipient(record.backupKey)) === recipient) return record.backupKey;
    const key = BACKUP_OBJECT.key(recipient);
    const [sealed] = await bucket.versions(key);
    if (!sealed)
      throw new KeelsonError(`${this.location} has lost ${key}, which opens this backup`, "Use another backup.");
    return (await buffer(decrypt((await bucket.open(sealed)).body, { passphrase }, `key ${key}`))).toString();
  }
}

const versionOf = (id: string): Pick<ObjectVersion, "key" | "id"> => ({ key: BACKUP_OBJECT.snapshots, id });
