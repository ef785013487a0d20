import { randomUUID } from "node:crypto";
import { type FileHandle, mkdir, open, rm } from "node:fs/promises";
import { join } from "node:path";

/** Gives `work` a path for each text. On Linux the files never have a name, so no kill can leave them on the disk. */
export async function withSecretFiles<T>(
  folder: string,
  texts: readonly (string | Uint8Array)[],
  work: (paths: string[]) => Promise<T>,
): Promise<T> {
  await mkdir(folder, { recursive: true });
  const nameless = process.platform === "linux";
  const files: { path: string; handle: FileHandle }[] = [];
  try {
    for (const text of texts) {
      const path = join(folder, `${randomUUID()}.secret`);
      const handle = await open(path, "wx", 0o600);
      files.push({ path, handle });
      if (nameless) await rm(path);
      await handle.writeFile(text);
    }
    return await work(files.map(({ path, handle }) => (nameless ? `/proc/${process.pid}/fd/${handle.fd}` : path)));
  } finally {
    for (const { path, handle } of files) {
      await handle.close();
      await rm(path, { force: true });
    }
  }
}
