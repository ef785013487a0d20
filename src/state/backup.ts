/** A backup is encrypted with age. Its first line is a JSON header, and the rest is etcd's snapshot. */
import { randomUUID } from "node:crypto";
import { createReadStream, createWriteStream } from "node:fs";
import { mkdir, rename, rm } from "node:fs/promises";
import { dirname } from "node:path";
import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import type { ReadableStream as WebStream } from "node:stream/web";
import { Decrypter, Encrypter } from "age-encryption";
import * as z from "zod/mini";
import { version } from "../config/schema/values.js";
import { failure, hasCode, KeelsonError, messageOf } from "../errors.js";
import { type KeyDerivation, SLOW_DERIVATION } from "./key-derivation.js";
import { addonCertificates } from "./record.js";

export const BACKUP_FORMAT = 1;

const headerSchema = z.looseObject({
  format: z.literal(BACKUP_FORMAT),
  name: z.string(),
  distribution: z.string(),
  kubernetes: version,
  network: z.record(z.string(), z.string()),
  takenAt: z.string(),
  /** kubeadm's shared keys by file, or Talos' `secrets`. */
  keys: z.record(z.string(), z.string()),
  /** Linkerd's and Hubble's certificates, with their keys. Not every backup has them. */
  certificates: z.optional(addonCertificates),
});

export type BackupHeader = z.output<typeof headerSchema>;

/** A passphrase, or an age key: the recipient for encrypting, and the identity for decrypting. */
export type BackupKey = { readonly passphrase: string } | { readonly age: string };

export type Bytes = AsyncIterable<Uint8Array>;

const toWeb = (bytes: Bytes) =>
  Readable.toWeb(Readable.from(bytes, { objectMode: false })) as ReadableStream<Uint8Array>;

export async function* encrypt(bytes: Bytes, key: BackupKey, { scryptWorkFactor } = SLOW_DERIVATION): Bytes {
  const encrypter = new Encrypter();
  encrypter.setScryptWorkFactor(scryptWorkFactor);
  if ("age" in key) encrypter.addRecipient(key.age);
  else encrypter.setPassphrase(key.passphrase);
  yield* (await encrypter.encrypt(toWeb(bytes))) as unknown as WebStream<Uint8Array>;
}

/** Fails at the first chunk that was altered, and when the end of the file is missing. */
export async function* decrypt(bytes: Bytes, key: BackupKey, name: string): Bytes {
  const decrypter = new Decrypter();
  if ("age" in key) decrypter.addIdentity(key.age);
  else decrypter.addPassphrase(key.passphrase);
  try {
    yield* (await decrypter.decrypt(toWeb(bytes))) as unknown as WebStream<Uint8Array>;
  } catch (error) {
    if (error instanceof KeelsonError) throw error;
    if (hasCode(error, "ENOENT", "EISDIR", "EACCES"))
      throw failure(
        "backup-not-found",
        `Cannot read ${name}: ${messageOf(error)}`,
        "Run `keelson backup --list` to see the backups.",
      );
    throw failure(
      "backup-unusable",
      `The backup ${name} cannot be decrypted: ${messageOf(error)}`,
      "Use the passphrase (KEELSON_PASSPHRASE) or the key file that the backup was made with. If that is the right one, the backup is damaged: choose another.",
    );
  }
}

/** Encrypts a short text. */
export const seal = (text: string, key: BackupKey, derivation?: KeyDerivation): Promise<Buffer> =>
  buffer(encrypt(Readable.from([Buffer.from(text)]), key, derivation));

export const unseal = async (sealed: Bytes, key: BackupKey, name: string): Promise<string> =>
  (await buffer(decrypt(sealed, key, name))).toString();

/**
 * A kubeadm control plane may not read the add-ons' certificates, so its backups have them sealed with the backup's own
 * key. Yields the same backup with the certificates unsealed, as any other backup has them.
 */
export async function* unsealCertificates(plain: Bytes, key: BackupKey, name: string): Bytes {
  let line: Buffer | undefined;
  const snapshot = snapshotIn(plain, (header) => {
    line = header;
  });
  for await (const chunk of snapshot) {
    if (line) {
      const { sealedCertificates: sealed, ...header } = parseHeader(line.toString());
      const text =
        typeof sealed === "string" && (await unseal(Readable.from([Buffer.from(sealed, "base64")]), key, name));
      yield Buffer.from(`${JSON.stringify({ ...header, certificates: text ? JSON.parse(text) : undefined })}\n`);
      line = undefined;
    }
    yield chunk;
  }
}

function parseHeader(line: string): Record<string, unknown> {
  try {
    return Object(JSON.parse(line)) as Record<string, unknown>;
  } catch {
    // The parser's error message could quote private keys.
    return {};
  }
}

export function decryptFile(path: string, passphrase: string): Bytes {
  // A stream that is opened before anything reads it would throw its error at the process.
  async function* content(): Bytes {
    yield* createReadStream(path);
  }
  return decrypt(content(), { passphrase }, path);
}

/** Writes a file atomically. */
export async function writeBytes(path: string, bytes: Bytes): Promise<void> {
  await mkdir(dirname(path), { recursive: true, mode: 0o700 });
  const draft = `${path}.${randomUUID()}.tmp`;
  try {
    await pipeline(bytes, createWriteStream(draft, { mode: 0o600, flush: true }));
    await rename(draft, path);
  } finally {
    await rm(draft, { force: true });
  }
}

/** Yields etcd's snapshot, which follows the header line. `onHeader` receives that line. */
export async function* snapshotIn(plain: Bytes, onHeader: (line: Buffer) => void = () => undefined): Bytes {
  let head: Uint8Array[] | undefined = [];
  for await (const chunk of plain) {
    const end: number = head ? chunk.indexOf(10) : -1;
    if (!head) yield chunk;
    else if (end < 0) head.push(chunk);
    else {
      onHeader(Buffer.concat([...head, chunk.subarray(0, end)]));
      head = undefined;
      yield chunk.subarray(end + 1);
    }
  }
}

/** Reads a backup to its end, so that a damaged one is refused before any data is discarded for it. */
export async function verify(plain: Bytes, name: string): Promise<BackupHeader> {
  let [line, size] = ["", 0];
  const snapshot = snapshotIn(plain, (header) => {
    line = header.toString();
  });
  for await (const { length } of snapshot) size += length;
  const value = parseHeader(line);
  const header = headerSchema.safeParse(value).data;
  if (header && size > 0) return header;
  if (Number(value.format) > BACKUP_FORMAT)
    throw failure(
      "newer-format",
      `The backup ${name} has format ${value.format}`,
      "Upgrade Keelson, and run the command again.",
    );
  throw failure("backup-unusable", `${name} is not a backup`, "Name a file that `keelson backup --out` has written.");
}
