/** The supervisor of every lab. It runs on the host, owns the lab's namespaces, and shuts the lab down in order. */
import { once } from "node:events";
import { readFile, rm, writeFile } from "node:fs/promises";
import type { Environment } from "../../../../tools/folders.js";
import { launch } from "../../../../tools/launch.js";
import type { Announcement } from "../announcement.js";
import { CONFINED, NEW_MOUNT_AND_PID_NAMESPACES } from "../confinement.js";
import { LAB_ADDRESS, LAB_FILE } from "../settings.js";
import { relayToHost } from "./relay.js";
import router from "./router.sh?raw";
import { readSettings } from "./state.js";

/** Shorter than the time that a sandbox gives the whole service to stop. */
const STOP_TIMEOUT_MS = 150_000;

export interface SupervisorOptions extends Omit<Announcement, "router"> {
  /** Adds a user namespace in which the caller is root, so that the lab needs no privileges on the host. */
  readonly rootless?: boolean;
  readonly env?: Environment;
}

/**
 * Runs `command` as PID 1 of new network, mount and PID namespaces, without the withheld capabilities, and prints the
 * lab's `Announcement`. On SIGTERM it asks the lab to stop its machines, and kills the namespaces only if that times
 * out.
 */
export async function supervise(
  command: readonly string[],
  { rootless, env, apiPort }: SupervisorOptions = {},
): Promise<void> {
  const terminated = once(process, "SIGTERM");
  // A second signal must not interrupt the shutdown.
  process.on("SIGTERM", () => undefined);
  await rm(LAB_FILE.stopRequest, { force: true });
  const namespaces = [...(rootless ? ["--user", "--map-root-user"] : []), "--net", ...NEW_MOUNT_AND_PID_NAMESPACES];
  const lab = launch("unshare", [...namespaces, ...CONFINED, ...command], {
    cwd: ".",
    env: { ...process.env, ...env },
    log: LAB_FILE.log,
    orphanSignal: "KILL",
  });
  console.log(JSON.stringify({ router: lab.id, apiPort } satisfies Announcement));

  await Promise.race([terminated, lab.exited]);
  setTimeout(() => lab.send("SIGKILL"), STOP_TIMEOUT_MS).unref();
  // The write fails if the lab's directory has been deleted, in which case the lab is already stopping.
  await writeFile(LAB_FILE.stopRequest, "").catch(() => undefined);
  await lab.exited;
  console.log(await readFile(LAB_FILE.log, "utf8").catch(() => ""));
}

/**
 * Supervises this program's reconciler, and relays its connections to the emulator. `wrapper` is a command that runs
 * first in the new namespaces, and must `exec` its arguments.
 */
export async function superviseReconciler(options: SupervisorOptions, wrapper: readonly string[] = []): Promise<void> {
  await relayToHost(LAB_FILE.cloud, () => readSettings().cloudPort);
  const reconciler = [process.execPath, process.argv[1] ?? "", "reconciler"];
  await supervise([...wrapper, "bash", "-c", router, "router", ...reconciler], {
    ...options,
    env: { LAB_ADDRESS, ...options.env },
  });
}
