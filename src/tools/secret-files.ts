import { randomUUID } from "node:crypto";
import { type FileHandle, mkdir, open, rm } from "node:fs/promises";
import { join } from "node:path";
import { explainSystemError } from "./files.js";

/**
 * Calls `work` with a file for each text. On Linux the files are unlinked before they are written, so a killed process
 * cannot leave a secret on the disk. `handles` are the same files, open for writing.
 */
export async function withSecretFiles<T>(
  folder: string,
  texts: readonly (string | Uint8Array)[],
  work: (paths: string[], handles: FileHandle[]) => Promise<T>,
): Promise<T> {
  await mkdir(folder, { recursive: true });
  const unlinked = process.platform === "linux";
  const files: { path: string; handle: FileHandle }[] = [];
  try {
    for (const text of texts) {
      const path = join(folder, `${randomUUID()}.secret`);
      const handle = await open(path, "wx", 0o600);
      files.push({ path, handle });
      if (unlinked) await rm(path);
      await handle.writeFile(text).catch((error: unknown) => {
        throw explainSystemError(error, path);
      });
    }
    const paths = files.map(({ path, handle }) => (unlinked ? `/proc/${process.pid}/fd/${handle.fd}` : path));
    return await work(
      paths,
      files.map(({ handle }) => handle),
    );
  } finally {
    for (const { path, handle } of files) {
      await handle.close();
      await rm(path, { force: true });
    }
  }
}
