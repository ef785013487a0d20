import { Decrypter, Encrypter } from "age-encryption";
import * as z from "zod/mini";
import { KeelsonError } from "../errors.js";
import { SLOW_DERIVATION } from "./key-derivation.js";
import { STATE_FILE, type Store } from "./store.js";

export const RECORD_FORMAT = 1;

/** PEM text. */
const keyPair = z.object({ certificate: z.string(), key: z.string() });

const meshCertificates = z.object({
  anchor: keyPair,
  issuer: keyPair,
  proxyInjector: keyPair,
  profileValidator: keyPair,
  policyValidator: keyPair,
});

export type KeyPair = z.output<typeof keyPair>;
export type MeshCertificates = z.output<typeof meshCertificates>;

const talosRecord = z.looseObject({
  /** What `talosctl gen secrets` gave. */
  secrets: z.string(),
  bootstrap: z.optional(z.enum(["asked", "done"])),
  /** The file of the backup that etcd is to be bootstrapped from. */
  recoverFrom: z.optional(z.string()),
  /** The control planes that must first lose the etcd that they have. */
  unwiped: z.optional(z.array(z.string())),
  kubeconfig: z.optional(z.string()),
  /** The version that all nodes run. */
  kubernetes: z.optional(z.string()),
  nodes: z.record(
    z.string(),
    z.looseObject({
      address: z.string(),
      controlPlane: z.boolean(),
      /** The SHA-256 of the one that it has taken. */
      configuration: z.optional(z.string()),
      /** The image that it runs. */
      installer: z.optional(z.string()),
      /** Those of its pool, as `key:effect`. */
      taints: z.optional(z.array(z.string())),
    }),
  ),
  /** Those that are the cluster's, or are about to be. */
  volumes: z.array(z.string()),
  /** The images among them that have arrived whole. */
  uploaded: z.array(z.string()),
});

export type TalosRecord = z.output<typeof talosRecord>;

/** What one of kubeadm's control planes runs. `settings` is a digest. */
const member = z.looseObject({ version: z.string(), kubelet: z.string(), settings: z.string() });

export type MemberRecord = Record<"version" | "kubelet" | "settings", string>;

/** Loose, so that fields which a newer Keelson added survive a run of this one. */
const recordSchema = z.looseObject({
  format: z.literal(RECORD_FORMAT),
  /** Made once, and put on every resource as a tag. */
  owner: z.string(),
  /** The AWS account or the libvirt host. In any other, all of the cluster would seem to be gone. */
  account: z.string(),
  /** A `down` has begun, so only `down` can go on. */
  removing: z.optional(z.boolean()),
  /** The text of the lock file at the last `up`. */
  lock: z.string(),
  /** Whether the API has ever answered. From then on the cluster holds data. */
  founded: z.boolean(),
  /** For each control-plane machine's address, a digest of the boot settings that it was made with. */
  bootDigests: z.record(z.string(), z.string()),
  /** Whether the state may hold resources of the user's own files. */
  extraTofu: z.optional(z.boolean()),
  /** By address. */
  members: z.optional(z.record(z.string(), member)),
  /** The version of a change to the members that has begun, and has its backup. */
  upgrading: z.optional(z.string()),
  /** The age identity that opens kubeadm's backups. */
  backupKey: z.optional(z.string()),
  /** The instances that were workers when a restore began. */
  formerWorkers: z.optional(z.array(z.string())),
  /** Linkerd's. They stay when Linkerd is turned off, so that the anchor is never made twice. */
  mesh: z.optional(meshCertificates),
  hubbleCa: z.optional(keyPair),
  talos: z.optional(talosRecord),
});

/** What Keelson remembers of a cluster, besides OpenTofu's state. */
export type ClusterRecord = z.output<typeof recordSchema>;

export async function decryptRecord(encrypted: Buffer, passphrase: string, location: string): Promise<ClusterRecord> {
  const decrypter = new Decrypter();
  decrypter.addPassphrase(passphrase);
  const text = await decrypter.decrypt(encrypted, "text").catch(() => {
    throw new KeelsonError(
      `The state in ${location} cannot be decrypted`,
      `Use the KEELSON_PASSPHRASE or the key file that it was made with. If that is right, ${STATE_FILE.record} is damaged: restore it from a backup.`,
    );
  });
  const result = recordSchema.safeParse(JSON.parse(text));
  if (result.success) return result.data;
  throw new KeelsonError(`The state in ${location} is not of format ${RECORD_FORMAT}`, "Use a newer Keelson.");
}

export async function writeRecord(
  store: Store,
  record: ClusterRecord,
  passphrase: string,
  { scryptWorkFactor } = SLOW_DERIVATION,
): Promise<void> {
  const encrypter = new Encrypter();
  encrypter.setScryptWorkFactor(scryptWorkFactor);
  encrypter.setPassphrase(passphrase);
  await store.write(STATE_FILE.record, await encrypter.encrypt(JSON.stringify(record)));
}
