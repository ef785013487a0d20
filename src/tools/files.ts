import { randomUUID } from "node:crypto";
import { link, mkdir, open, readFile, rename, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { ZodType } from "zod";
import { failure, hasCode, type KeelsonError } from "../errors.js";

/** Named files in one place, such as a directory or a prefix in S3. */
export interface FileStore {
  /** Where the files are, for messages. */
  readonly location: string;
  read(name: string): Promise<Buffer | undefined>;
  /** Writes the whole content or nothing. */
  write(name: string, content: Uint8Array | string): Promise<void>;
  /** Like `write`, but returns false when the file exists. Of several callers at once, exactly one succeeds. */
  create(name: string, content: Uint8Array | string): Promise<boolean>;
  remove(name: string): Promise<void>;
}

export function diskStore(folder: string): FileStore {
  return {
    location: folder,
    read: (name) => readIfPresent(join(folder, name)),
    write: (name, content) => writeAtomically(join(folder, name), content),
    create: (name, content) => createExclusively(join(folder, name), content),
    remove: (name) => rm(join(folder, name), { force: true }),
  };
}

/** The file's bytes, or undefined when it does not exist. */
export async function readIfPresent(path: string): Promise<Buffer | undefined> {
  try {
    return await readFile(path);
  } catch (error) {
    if (hasCode(error, "ENOENT")) return undefined;
    throw error;
  }
}

/** Parses a JSON file's content. Returns undefined when the file is absent, empty, cut off or of another shape. */
export function parseIfIntact<T>(content: Buffer | undefined, schema: ZodType<T>): T | undefined {
  try {
    return schema.parse(JSON.parse(content?.toString() ?? ""));
  } catch {
    return undefined;
  }
}

/**
 * Replaces a file so that a crash or a full disk leaves either the old content or the new. `durable: false` saves the
 * fsync for a file that can be made again, which a power cut may then leave empty.
 */
export async function writeAtomically(
  path: string,
  content: string | Uint8Array,
  mode = 0o600,
  { durable = true } = {},
): Promise<void> {
  await viaTemporaryFile(path, content, { mode, durable }, rename).catch((error: unknown) => {
    throw explainSystemError(error, path);
  });
}

/** Creates a file with its whole content in one step. Returns false when the file exists. */
export async function createExclusively(path: string, content: string | Uint8Array): Promise<boolean> {
  try {
    await viaTemporaryFile(path, content, { mode: 0o600, durable: true }, link);
    return true;
  } catch (error) {
    if (hasCode(error, "EEXIST")) return false;
    throw explainSystemError(error, path);
  }
}

async function viaTemporaryFile(
  path: string,
  content: string | Uint8Array,
  { mode, durable }: { mode: number; durable: boolean },
  publish: (from: string, to: string) => Promise<void>,
): Promise<void> {
  await mkdir(dirname(path), { recursive: true, mode: 0o700 });
  const temporary = join(dirname(path), `.${randomUUID()}.tmp`);
  try {
    const file = await open(temporary, "wx", mode);
    try {
      await file.writeFile(content);
      if (durable) await file.sync();
    } finally {
      await file.close();
    }
    await publish(temporary, path);
  } finally {
    await rm(temporary, { force: true });
  }
}

/**
 * Turns a failed system call into an error for the user, and returns any other error as it is.
 * `path` names the file when the error does not, as after a write to an open descriptor.
 */
export function explainSystemError(error: unknown, path?: string): unknown {
  // A failed connection to AWS is also a failed system call, which `explainAwsError` explains better.
  if (!(error instanceof Error && "syscall" in error) || "$metadata" in error) return error;
  const { code, errno, path: ownPath } = error as NodeJS.ErrnoException;
  const file = path ?? ownPath;
  // Node 20 has no name for EDQUOT, and reports only its number.
  if (code === "ENOSPC" || code === "EDQUOT" || errno === -process.getBuiltinModule("node:os").constants.errno.EDQUOT)
    return diskFull(file, error);
  const message = `A system call failed: ${error.message}${path && !ownPath ? ` (${path})` : ""}`;
  const hint = file
    ? `Check the type, owner and permissions of ${file} and its directory, then run the command again.`
    : "Fix what the operating system reports, then run the command again.";
  return failure("system-error", message, hint, { cause: error });
}

/** Whether an outside program's output says that it ran out of space. */
export const reportsFullDisk = (output: string): boolean => /no space left on device|disk quota exceeded/i.test(output);

/** The error for a file system that is out of space, or a user who is over their quota on it. */
export function diskFull(path: string | undefined, cause?: unknown): KeelsonError {
  return failure(
    "disk-full",
    path ? `The disk is full: there is no space left to write ${path}` : "The disk is full",
    "Free some space on that file system, or raise your quota, then run the command again. Do not delete anything in .keelson.",
    { cause },
  );
}
