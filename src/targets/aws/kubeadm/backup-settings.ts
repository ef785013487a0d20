/**
 * The control planes take backups by themselves, as the settings in the bucket tell them to. They have only the public
 * half of the backups' key. The private half is in the record, and in the bucket under the passphrase.
 */
import { generateIdentity, identityToRecipient } from "age-encryption";
import type { KubeadmCluster } from "../../../cluster/model.js";
import { BACKUP_OBJECT } from "../../../cluster/names.js";
import { identityOf } from "../../../engine/backup-store.js";
import type { Change } from "../../../engine/events.js";
import { seal } from "../../../state/backup.js";
import type { AddonCertificates } from "../../../state/record.js";
import { sha256 } from "../../../tools/digest.js";
import type { AwsContext } from "../context.js";

export interface BucketPlan {
  /** The age identity that decrypts the backups. */
  readonly identity: string;
  readonly certificates: AddonCertificates;
  readonly changes: readonly Change[];
}

interface Settings {
  readonly format: 1;
  readonly recipient: string;
  readonly everySeconds: number;
  /** The control plane copies these fields into each backup's header. */
  readonly cluster: ReturnType<typeof identityOf> & { readonly sealedCertificates?: string };
  /** Sealing gives other bytes each time, so this digest says which CAs are sealed. */
  readonly sealedAuthorities?: string;
}

const authoritiesIn = ({ mesh, hubbleCa }: AddonCertificates): string =>
  sha256(JSON.stringify([mesh?.anchor.certificate, hubbleCa?.certificate]));

export async function planBucket(
  { backupBucket: bucket, session: { record } }: AwsContext,
  cluster: KubeadmCluster,
  certificates: AddonCertificates,
): Promise<BucketPlan> {
  const identity = record?.backupKey ?? (await generateIdentity());
  const [days, text] = await Promise.all([bucket.retention(), bucket.read(BACKUP_OBJECT.settings)]);
  const address = `backups.${bucket.name}`;
  if (!text) return { identity, certificates, changes: [{ address, action: "create" }] };
  const stored = JSON.parse(text) as Settings;
  const { keepDays, everySeconds } = cluster.backups;
  const isOurs = stored.recipient === (await identityToRecipient(identity));
  const attributes = [
    ...(days === keepDays ? [] : [`older backups expire after ${keepDays} days`]),
    ...(isOurs ? [] : ["takes this cluster's backups from now on, and the older ones then begin to expire"]),
    ...(isOurs && stored.everySeconds !== everySeconds ? ["schedule"] : []),
    ...(isOurs && stored.sealedAuthorities !== authoritiesIn(certificates) ? ["the add-ons' CAs for new backups"] : []),
  ];
  return { identity, certificates, changes: attributes.length > 0 ? [{ address, action: "update", attributes }] : [] };
}

/** The settings are written last, because with them the control plane starts to use the key. */
export async function ensureBucket(
  { backupBucket: bucket, session }: AwsContext,
  cluster: KubeadmCluster,
  { identity, certificates }: BucketPlan,
): Promise<void> {
  const recipient = await identityToRecipient(identity);
  await bucket.ensure(cluster.aws.region, cluster.aws.tags, cluster.backups.keepDays);
  const { passphrase, world } = session;
  await bucket.write(BACKUP_OBJECT.key(recipient), await seal(identity, { passphrase }, world.keyDerivation));
  // The control plane can read the settings, and must not learn the trust anchor's key from them.
  const sealedCertificates = (await seal(JSON.stringify(certificates), { age: recipient })).toString("base64");
  const settings: Settings = {
    format: 1,
    recipient,
    everySeconds: cluster.backups.everySeconds,
    cluster: { ...identityOf(cluster), sealedCertificates },
    sealedAuthorities: authoritiesIn(certificates),
  };
  await bucket.write(BACKUP_OBJECT.settings, JSON.stringify(settings));
}
