import { existsSync } from "node:fs";
import { mkdir, readdir, readFile, rm, rmdir, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { KeelsonError } from "../errors.js";
import { type Files, HEADER } from "../format/files.js";
import { readIfPresent } from "./files.js";

/** An earlier rendering may have had these, although this one has nothing for them. */
const OPTIONAL_FOLDERS = ["infra", "edges", "eks-addons", "libvirt", "talos"];

const isOurs = (content: Buffer): boolean => content.subarray(0, HEADER.length + 100).includes(HEADER);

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
  for (const [path, content] of wanted) {
    await mkdir(dirname(path), { recursive: true });
    await writeFile(path, content);
  }
  const tops = [...files.keys()].map((path) => (path.includes("/") ? path.slice(0, path.indexOf("/")) : ""));
  const optional = OPTIONAL_FOLDERS.filter((name) => existsSync(join(folder, name)));
  for (const top of new Set([...tops, ...optional])) await removeStale(join(folder, top), wanted);
}

/** Also removes a folder that this leaves empty. */
async function removeStale(folder: string, wanted: Files): Promise<void> {
  const entries = await readdir(folder, { withFileTypes: true });
  for (const entry of entries) {
    const path = join(folder, entry.name);
    if (entry.isDirectory() && !entry.name.startsWith(".")) await removeStale(path, wanted);
    const stale = entry.isFile() && /\.(tf|yaml|mime|cfg|conf|xml)$/.test(path) && !wanted.has(path);
    if (stale && isOurs(await readFile(path))) await rm(path);
  }
  if (entries.length > 0 && (await readdir(folder)).length === 0) await rmdir(folder);
}
