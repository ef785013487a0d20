import { randomBytes } from "node:crypto";
import { mkdir, readdir, readFile, rmdir, writeFile } from "node:fs/promises";
import { dirname, join, relative } from "node:path";
import { failure, hasCode } from "../../../../errors.js";
import { readIfPresent, writeAtomically } from "../../../../tools/files.js";
import { poll } from "../../../../tools/poll.js";
import { NODE_FILE } from "./settings.js";

/** The lab's own cgroup in each hierarchy. Every process of the lab is in a child of it. */
export interface Cgroups {
  readonly version: 1 | 2;
  readonly folders: readonly string[];
}

const MOUNT = "/sys/fs/cgroup";
/** The kubelet does not start without these controllers. */
const REQUIRED_CONTROLLERS = ["cpu", "cpuset", "memory", "pids"];

const words = async (file: string): Promise<string[]> => (await readFile(file, "utf8")).split(/\s+/).filter(Boolean);

/** Finds the directories of a process's cgroups, from its `mountinfo` and `cgroup` files. */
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

/**
 * Creates the lab's cgroups, with a child for its own processes. The paths are saved first, for cleanup after a crash.
 */
export async function createCgroups(lab: string, scoped: boolean): Promise<Cgroups> {
  const own = await ownCgroups();
  const parents = own.version === 1 ? own.folders : [await unifiedParent(own.folders[0] ?? MOUNT, scoped)];
  const name = `keelson-${randomBytes(6).toString("hex")}`;
  const cgroups = { version: own.version, folders: parents.map((parent) => join(parent, name)) };
  await writeAtomically(join(lab, NODE_FILE.cgroups), JSON.stringify(cgroups));
  for (const folder of cgroups.folders) {
    await makeCgroup(folder, cgroups.version);
    if (cgroups.version === 2) await delegateControllers(folder);
  }
  await childCgroups(cgroups, "lab");
  return cgroups;
}

/** Under cgroup v2, only a cgroup without processes can enable controllers for its children. */
async function unifiedParent(own: string, scoped: boolean): Promise<string> {
  if (scoped) {
    await mkdir(join(own, "supervisor"));
    await writeFile(join(own, "supervisor/cgroup.procs"), String(process.pid));
    await delegateControllers(own);
  }
  for (let folder = own; folder.startsWith(MOUNT); folder = dirname(folder)) {
    const enabled = await words(join(folder, "cgroup.subtree_control"));
    if (REQUIRED_CONTROLLERS.every((controller) => enabled.includes(controller))) return folder;
  }
  // The fix is part of the message, because the user sees this error only through the supervisor's log.
  throw failure(
    "system-error",
    `Neither the cgroup ${own} nor any of its ancestors enables the controllers ${REQUIRED_CONTROLLERS.join(", ")} for its children. Add them to cgroup.subtree_control in one of those cgroups.`,
  );
}

async function delegateControllers(folder: string): Promise<void> {
  const controllers = await words(join(folder, "cgroup.controllers"));
  await writeFile(join(folder, "cgroup.subtree_control"), controllers.map((name) => `+${name}`).join(" "));
}

async function makeCgroup(folder: string, version: Cgroups["version"]): Promise<void> {
  await mkdir(folder);
  // Under cgroup v1, a new cpuset starts with no CPUs and no memory nodes.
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
  const saved = await readIfPresent(join(lab, NODE_FILE.cgroups));
  return saved && (JSON.parse(saved.toString()) as Cgroups);
}

/** Removes the cgroups as soon as they are empty. The caller must already have killed their processes. */
export async function removeCgroups({ folders }: Cgroups): Promise<void> {
  const attempt = async (): Promise<true | undefined> =>
    (await Promise.all(folders.map(removeTree))).every(Boolean) || undefined;
  if (await poll(attempt, { milliseconds: 60_000, interval: 100 })) return;
  throw failure(
    "sandbox-failed",
    `Some of the lab's processes have not exited, so the cgroup ${folders[0]} cannot be removed`,
    "Wait for those processes to exit, and run the command again.",
  );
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

/** The cgroups' peak memory use in bytes, including page cache. */
export async function peakMemory({ version, folders }: Cgroups): Promise<number | undefined> {
  for (const folder of folders) {
    const peak = await readIfPresent(join(folder, version === 1 ? "memory.max_usage_in_bytes" : "memory.peak"));
    if (peak) return Number(peak);
  }
  return undefined;
}
