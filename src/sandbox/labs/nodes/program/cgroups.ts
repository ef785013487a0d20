import { randomBytes } from "node:crypto";
import { mkdir, readdir, readFile, rmdir, writeFile } from "node:fs/promises";
import { dirname, join, relative } from "node:path";
import { hasCode, KeelsonError } from "../../../../errors.js";
import { readIfPresent, writeAtomically } from "../../../../tools/files.js";
import { poll } from "../../../../tools/poll.js";
import { LAB_FILE } from "./settings.js";

/** The lab's own cgroup in each hierarchy. Every process of the lab is in a child of it. */
export interface Cgroups {
  readonly version: 1 | 2;
  readonly folders: readonly string[];
}

const MOUNT = "/sys/fs/cgroup";
/** Without these the kubelet does not start. */
const NEEDED = ["cpu", "cpuset", "memory", "pids"];

const words = async (file: string): Promise<string[]> => (await readFile(file, "utf8")).split(/\s+/).filter(Boolean);

/** The folders of a process's cgroups, from its `mountinfo` and `cgroup` files. */
export function locate(mountinfo: string, membership: string): Cgroups {
  const memberships = membership.trim().split("\n");
  const mounts = new Map<string, { type: string; folder: string }>();
  for (const line of mountinfo.split("\n")) {
    const [, , , root = "", point = ""] = line.split(" ");
    const [type = "", , options = ""] = line.split(" - ")[1]?.split(" ") ?? [];
    if (!type.startsWith("cgroup") || !point.startsWith(MOUNT)) continue;
    for (const entry of memberships) {
      const [, controllers = "", path = ""] = /^\d+:([^:]*):(.*)$/.exec(entry) ?? [];
      const matches = type === "cgroup2" ? !controllers : options.split(",").includes(controllers.split(",")[0] ?? "");
      if (matches) mounts.set(point, { type, folder: join(point, relative(root, path)) });
    }
  }
  const unified = mounts.get(MOUNT);
  if (unified?.type === "cgroup2") return { version: 2, folders: [unified.folder] };
  return { version: 1, folders: [...mounts.values()].map(({ folder }) => folder) };
}

export async function ownCgroups(): Promise<Cgroups> {
  return locate(await readFile("/proc/self/mountinfo", "utf8"), await readFile("/proc/self/cgroup", "utf8"));
}

/** Makes them, with one child for the lab's own processes. They are recorded first, for whoever must clean up. */
export async function createCgroups(lab: string, scoped: boolean): Promise<Cgroups> {
  const own = await ownCgroups();
  const parents = own.version === 1 ? own.folders : [await unifiedParent(own.folders[0] ?? MOUNT, scoped)];
  const name = `keelson-${randomBytes(6).toString("hex")}`;
  const cgroups = { version: own.version, folders: parents.map((parent) => join(parent, name)) };
  await writeAtomically(join(lab, LAB_FILE.cgroups), JSON.stringify(cgroups));
  for (const folder of cgroups.folders) {
    await makeCgroup(folder, cgroups.version);
    if (cgroups.version === 2) await handDown(folder);
  }
  await childCgroups(cgroups, "lab");
  return cgroups;
}

/** Under cgroup v2, only a cgroup without processes can hand controllers down. */
async function unifiedParent(own: string, scoped: boolean): Promise<string> {
  if (scoped) {
    await mkdir(join(own, "keeper"));
    await writeFile(join(own, "keeper/cgroup.procs"), String(process.pid));
    await handDown(own);
  }
  for (let folder = own; folder.startsWith(MOUNT); folder = dirname(folder)) {
    const handed = await words(join(folder, "cgroup.subtree_control"));
    if (NEEDED.every((controller) => handed.includes(controller))) return folder;
  }
  throw new KeelsonError(
    `No cgroup from ${own} upwards hands down the controllers ${NEEDED.join(", ")}. Add them to the cgroup.subtree_control of one.`,
  );
}

async function handDown(folder: string): Promise<void> {
  const controllers = await words(join(folder, "cgroup.controllers"));
  await writeFile(join(folder, "cgroup.subtree_control"), controllers.map((name) => `+${name}`).join(" "));
}

async function makeCgroup(folder: string, version: Cgroups["version"]): Promise<void> {
  await mkdir(folder);
  // A new cpuset of v1 has neither processors nor memory.
  for (const file of version === 1 ? ["cpuset.cpus", "cpuset.mems"] : []) {
    const inherited = await readIfPresent(join(dirname(folder), file));
    if (inherited) await writeFile(join(folder, file), inherited);
  }
}

export function childOf({ version, folders }: Cgroups, name: string): Cgroups {
  return { version, folders: folders.map((folder) => join(folder, name)) };
}

export async function childCgroups(parent: Cgroups, name: string): Promise<Cgroups> {
  const child = childOf(parent, name);
  for (const folder of child.folders) await makeCgroup(folder, child.version);
  return child;
}

export async function recordedCgroups(lab: string): Promise<Cgroups | undefined> {
  const saved = await readIfPresent(join(lab, LAB_FILE.cgroups));
  return saved && (JSON.parse(saved.toString()) as Cgroups);
}

/** Waits until their processes, which must have been killed, are gone. */
export async function removeCgroups({ folders }: Cgroups): Promise<void> {
  const attempt = async (): Promise<true | undefined> =>
    (await Promise.all(folders.map(removeTree))).every(Boolean) || undefined;
  if (await poll(attempt, { milliseconds: 60_000, interval: 100 })) return;
  throw new KeelsonError(`Processes of the lab are still in ${folders[0]}`, "Run the command again.");
}

async function removeTree(folder: string): Promise<boolean> {
  try {
    const entries = await readdir(folder, { withFileTypes: true });
    // Under v1 a frozen process does not die until it is thawed.
    if (entries.some(({ name }) => name === "freezer.state")) await writeFile(join(folder, "freezer.state"), "THAWED");
    for (const entry of entries) if (entry.isDirectory()) await removeTree(join(folder, entry.name));
    await rmdir(folder);
    return true;
  } catch (error) {
    if (!hasCode(error, "ENOENT", "ENODEV", "EBUSY")) throw error;
    return !hasCode(error, "EBUSY");
  }
}

/** The most bytes that were ever charged to them, page cache included. */
export async function peakMemory({ version, folders }: Cgroups): Promise<number | undefined> {
  for (const folder of folders) {
    const peak = await readIfPresent(join(folder, version === 1 ? "memory.max_usage_in_bytes" : "memory.peak"));
    if (peak) return Number(peak);
  }
  return undefined;
}
