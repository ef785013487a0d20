export { diskStore, type FileStore as Store } from "../tools/files.js";

/** The files of one cluster's state, which have the same names on disk and in S3. */
export const STATE_FILE = {
  record: "record.age",
  tofu: "tofu.tfstate",
  /** OpenTofu's copy of its previous state. Only on disk. */
  tofuBackup: "tofu.tfstate.backup",
  /** OpenTofu's state lock in S3. On disk, OpenTofu uses a file lock that is released when its process exits. */
  tofuLock: "tofu.tfstate.tflock",
  runLock: "run-lock.json",
} as const;
