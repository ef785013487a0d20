import { closeSync, openSync, readSync } from "node:fs";
import { hasCode, messageOf } from "../errors.js";
import { LIMITS } from "./problems.js";

/** Reads at most one byte over the limit, so that a huge file or a device costs nothing. */
export function readBounded(path: string, limit: number = LIMITS.bytes): Buffer {
  const descriptor = openSync(path, "r");
  try {
    const buffer = Buffer.allocUnsafe(limit + 1);
    let length = 0;
    for (let read = 1; read > 0 && length < buffer.length; length += read) {
      read = readSync(descriptor, buffer, length, buffer.length - length, null);
    }
    return Buffer.from(buffer.subarray(0, length));
  } finally {
    closeSync(descriptor);
  }
}

export function describeFailure(error: unknown): string {
  if (hasCode(error, "ENOENT", "ENOTDIR")) return "there is no such file";
  if (hasCode(error, "EISDIR")) return "it is a folder";
  return hasCode(error, "EACCES") ? "permission is denied" : messageOf(error);
}
