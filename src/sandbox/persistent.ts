import { existsSync } from "node:fs";
import { join } from "node:path";
import { compile, compileLeniently } from "../checks/compile.js";
import type { Cluster } from "../cluster/model.js";
import type { Project } from "../config/load.js";
import type { RunOptions } from "../engine/events.js";
import { prepareStateFolder, stateFolder, type World } from "../engine/world.js";
import { KeelsonError } from "../errors.js";
import { Sandbox, type SandboxOptions } from "./aws/sandbox.js";
import { removeSandbox } from "./folder.js";
import { bootObstacle } from "./labs/nodes/obstacle.js";
import { NO_TALOS } from "./stand-ins.js";
import { TalosSandbox } from "./talos/sandbox.js";

/** What a command does to the sandbox that lasts from `up` to `down`. */
export type SandboxUse =
  /** Starts it if need be, and leaves it running. */
  | "start"
  /** Uses it, or else a temporary one. */
  | "preview"
  /** Needs it, and makes it ready for an edited file. */
  | "resume"
  /** Needs it. */
  | "use"
  /** Removes it afterwards. */
  | "end";

/** Runs `work` in a project's lasting sandbox. */
export async function inSandbox<T>(
  project: Project,
  use: SandboxUse,
  options: RunOptions & {
    /** With `start`: a new sandbox boots its instances, and goes on doing so until it ends. */
    readonly nodes?: boolean;
  },
  work: (world: World) => Promise<T>,
): Promise<T> {
  const { cluster } = use === "start" || use === "preview" ? compile(project) : compileLeniently(project);
  const folder = join(stateFolder(project), `${cluster.name}.sandbox`);
  const notify = (message: string): void => options.onEvent?.({ type: "notice", message });
  const running = (await TalosSandbox.resume(folder, options)) ?? (await Sandbox.resume(folder, options));
  if (!running && (use === "use" || use === "resume"))
    throw new KeelsonError(`No sandbox of ${cluster.name} is running`, "Run `keelson up --sandbox`.");
  const onAws = running instanceof Sandbox ? running : undefined;
  const nodes = use === "start" && (options.nodes || onAws?.lab !== undefined);
  if (!running && use !== "preview" && existsSync(folder)) {
    notify("The last sandbox's emulator has ended, and what it held went with it.");
    await removeSandbox(folder);
  }
  if (nodes) await refuseUnbootable(cluster, onAws, options);
  if (use === "start") await prepareStateFolder(stateFolder(project));

  const sandbox =
    running ??
    (await create(cluster, { ...options, nodes, builds: use === "start" }, use === "start" ? folder : undefined));
  let keep = running !== undefined;
  try {
    const standIns = await furnish(sandbox, cluster, use === "start" || use === "resume");
    const result = await work(sandbox.world);
    keep &&= use !== "end";
    if (use === "start")
      notify(["The sandbox runs until `keelson down --sandbox`. Stood in for:", ...standIns].join("\n  "));
    return result;
  } finally {
    // Once `up` has written its lock it may have made something, and it can be run again.
    if (!keep && !(use === "start" && existsSync(sandbox.world.lockFile))) await sandbox.close();
  }
}

/** Without `folder`, one that ends with this process. */
function create(
  cluster: Cluster,
  options: SandboxOptions,
  folder: string | undefined,
): Promise<Sandbox | TalosSandbox> {
  if (cluster.distribution === "talos") return TalosSandbox.create(options, folder);
  return folder ? Sandbox.lasting(folder, options) : Sandbox.temporary(options);
}

/** Gives what it stands in for. The session refuses a sandbox of the other kind. */
async function furnish(sandbox: Sandbox | TalosSandbox, cluster: Cluster, toStart: boolean): Promise<string[]> {
  if (sandbox instanceof TalosSandbox && cluster.distribution === "talos") {
    await sandbox.prepare(cluster);
    return sandbox.standIns();
  }
  if (sandbox instanceof TalosSandbox || cluster.distribution === "talos") return [];
  await (toStart ? sandbox.prepare(cluster) : sandbox.seed(cluster));
  return sandbox.standIns(cluster);
}

async function refuseUnbootable(cluster: Cluster, running: Sandbox | undefined, options: RunOptions): Promise<void> {
  if (cluster.distribution === "talos") throw new KeelsonError(NO_TALOS, "Leave --nodes out.");
  if (running && !running.lab) {
    const message = `The sandbox of ${cluster.name} was started without --nodes`;
    throw new KeelsonError(message, "Run `keelson down --sandbox` first.");
  }
  const booted = running && ((await running.cloud.census(cluster.aws.region)).instance?.length ?? 0);
  const obstacle = await bootObstacle(cluster, options, booted);
  if (obstacle) throw obstacle;
}
