/** A backup is encrypted with age. Within, its first line is JSON, and the rest is etcd's snapshot. */
import { randomUUID } from "node:crypto";
import { createReadStream, createWriteStream } from "node:fs";
import { mkdir, rename, rm } from "node:fs/promises";
import { dirname } from "node:path";
import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import type { ReadableStream as WebStream } from "node:stream/web";
import { Decrypter, Encrypter } from "age-encryption";
import * as z from "zod/mini";
import { version } from "../config/schema/values.js";
import { hasCode, KeelsonError, messageOf } from "../errors.js";
import { SLOW_DERIVATION } from "./key-derivation.js";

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
});

export type BackupHeader = z.output<typeof headerSchema>;

/** A passphrase, or one of age's keys: the recipient to encrypt, and the identity to decrypt. */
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

/** Fails at the first part that was changed, and when the end is missing. */
export async function* decrypt(bytes: Bytes, key: BackupKey, name: string): Bytes {
  const decrypter = new Decrypter();
  if ("age" in key) decrypter.addIdentity(key.age);
  else decrypter.addPassphrase(key.passphrase);
  try {
    yield* (await decrypter.decrypt(toWeb(bytes))) as unknown as WebStream<Uint8Array>;
  } catch (error) {
    if (hasCode(error, "ENOENT", "EISDIR", "EACCES"))
      throw new KeelsonError(`Cannot read ${name}: ${messageOf(error)}`, "`keelson backup --list` shows the backups.");
    throw new KeelsonError(
      `The backup ${name} cannot be decrypted: ${messageOf(error)}`,
      "Use the KEELSON_PASSPHRASE or the key file that it was made with. If that is right it is damaged: use another.",
    );
  }
}

export const decryptFile = (path: string, passphrase: string): Bytes =>
  decrypt(createReadStream(path), { passphrase }, path);

/** The file appears whole or not at all. */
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

/** What follows the first line. `onHeader` gets that line. */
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

/** Reads a backup to its end, so that a damaged one is refused before anything is given up for it. */
export async function verify(plain: Bytes, name: string): Promise<BackupHeader> {
  let [line, size] = ["", 0];
  const snapshot = snapshotIn(plain, (header) => {
    line = header.toString();
  });
  for await (const { length } of snapshot) size += length;
  let value: { format?: unknown } | undefined;
  try {
    value = JSON.parse(line) as typeof value;
  } catch {
    // The parser's message would quote keys.
  }
  const header = headerSchema.safeParse(value).data;
  if (header && size > 0) return header;
  if (Number(value?.format) > BACKUP_FORMAT)
    throw new KeelsonError(`The backup ${name} has format ${value?.format}`, "Use a newer Keelson.");
  throw new KeelsonError(`${name} is not a backup`, "Name one that `keelson backup` has made.");
}
