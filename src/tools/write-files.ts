import { mkdir, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { KeelsonError } from "../errors.js";
import { type Files, HEADER } from "../render/files.js";
import { readIfPresent } from "./files.js";

const isOurs = (content: Buffer): boolean => content.subarray(0, HEADER.length + 20).includes(HEADER);

/**
 * Makes a folder hold these rendered files. It removes those of an earlier rendering from the same subfolders, and
 * neither removes nor overwrites any other file.
 */
export async function writeFiles(folder: string, files: Files): Promise<void> {
  const wanted = new Map([...files].map(([path, content]) => [join(folder, path), content]));
  for (const path of wanted.keys()) {
    const present = await readIfPresent(path);
    if (present && !isOurs(present)) {
      throw new KeelsonError(`${path} exists, and Keelson did not write it`, "Move it away, or use another folder.");
    }
  }
  for (const subfolder of new Set([...wanted.keys()].map(dirname))) {
    await mkdir(subfolder, { recursive: true });
    for (const entry of await readdir(subfolder, { withFileTypes: true })) {
      const path = join(subfolder, entry.name);
      const stale = entry.isFile() && /\.(tf|yaml)$/.test(path) && !wanted.has(path);
      if (stale && isOurs(await readFile(path))) await rm(path);
    }
  }
  for (const [path, content] of wanted) await writeFile(path, content);
}
