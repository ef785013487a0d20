import { rm } from "node:fs/promises";
import { join } from "node:path";
import { createExclusively, readIfPresent, writeAtomically } from "../tools/files.js";

/** The files of one cluster's state. They have the same names on disk and in S3. */
export const STATE_FILE = {
  record: "record.age",
  tofu: "tofu.tfstate",
  /** OpenTofu's own, on disk. */
  tofuBackup: "tofu.tfstate.backup",
  /** OpenTofu's own, in S3. On disk it uses a lock that ends with its process. */
  tofuLock: "tofu.tfstate.tflock",
  runLock: "run-lock.json",
} as const;

export interface Store {
  /** For messages. */
  readonly location: string;
  read(name: string): Promise<Buffer | undefined>;
  /** Whole or not at all. */
  write(name: string, content: Uint8Array | string): Promise<void>;
  /** Like `write`, but false when the file exists. Of several callers at once, one succeeds. */
  create(name: string, content: Uint8Array | string): Promise<boolean>;
  remove(name: string): Promise<void>;
}

export function diskStore(folder: string): Store {
  return {
    location: folder,
    read: (name) => readIfPresent(join(folder, name)),
    write: (name, content) => writeAtomically(join(folder, name), content),
    create: (name, content) => createExclusively(join(folder, name), content),
    remove: (name) => rm(join(folder, name), { force: true }),
  };
}
