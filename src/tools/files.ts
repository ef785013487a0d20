import { randomUUID } from "node:crypto";
import { link, mkdir, open, readFile, rename, rm } from "node:fs/promises";
import { constants } from "node:os";
import { dirname, join } from "node:path";
import { failure, hasCode, type KeelsonError } from "../errors.js";

/** The file's bytes, or nothing when it does not exist. */
export async function readIfPresent(path: string): Promise<Buffer | undefined> {
  try {
    return await readFile(path);
  } catch (error) {
    if (hasCode(error, "ENOENT")) return undefined;
    throw error;
  }
}

/** Replaces a file so that a crash leaves the old content or the new, whole. */
export async function writeAtomically(path: string, content: string | Uint8Array, mode = 0o600): Promise<void> {
  await viaTemporaryFile(path, content, mode, rename);
}

/** Creates a file with its whole content in one step. False when it exists. */
export async function createExclusively(path: string, content: string | Uint8Array): Promise<boolean> {
  try {
    await viaTemporaryFile(path, content, 0o600, link);
    return true;
  } catch (error) {
    if (hasCode(error, "EEXIST")) return false;
    throw error;
  }
}

async function viaTemporaryFile(
  path: string,
  content: string | Uint8Array,
  mode: number,
  publish: (from: string, to: string) => Promise<void>,
): Promise<void> {
  await mkdir(dirname(path), { recursive: true, mode: 0o700 });
  const temporary = join(dirname(path), `.${randomUUID()}.tmp`);
  try {
    const file = await open(temporary, "wx", mode);
    try {
      await file.writeFile(content);
      await file.sync();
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
  if (!(error instanceof Error && "syscall" in error)) return error;
  const { code, errno, path: ownPath } = error as NodeJS.ErrnoException;
  const file = path ?? ownPath;
  // Node 20 has no name for EDQUOT, and reports only its number.
  if (code === "ENOSPC" || code === "EDQUOT" || errno === -constants.errno.EDQUOT) return diskFull(file, error);
  const message = `A system call failed: ${error.message}${path && !ownPath ? ` (${path})` : ""}`;
  const hint = file
    ? `Check the type, owner and permissions of ${file} and its directory, then run the command again.`
    : "Fix what the operating system reports, then run the command again.";
  return failure("system-error", message, hint, { cause: error });
}

/** The error for a file system that is out of space, or a user who is over their quota on it. */
export function diskFull(path: string | undefined, cause?: unknown): KeelsonError {
  return failure(
    "disk-full",
    path ? `The disk is full: there is no space left to write ${path}` : "The disk is full",
    "Free some space on that file system, or raise your quota, then run the command again. Do not delete anything in .keelson.",
    { cause },
  );
}
