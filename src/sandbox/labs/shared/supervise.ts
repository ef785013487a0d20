import { once } from "node:events";
import { readFile, rm, writeFile } from "node:fs/promises";
import type { Environment } from "../../../tools/folders.js";
import { launch } from "../../../tools/launch.js";
import { LAB_FILE } from "../nodes/program/settings.js";
import type { Announcement } from "./announcement.js";

/** Less than a sandbox gives the whole service. */
const STOP_TIMEOUT_MS = 150_000;

/**
 * Runs `unshare` with these arguments until it ends. On SIGTERM the program inside is asked to stop its machines, and the
 * namespaces are killed only if it fails to. It first prints its `Announcement`, with `more` in it.
 */
export async function superviseNamespaces(
  args: readonly string[],
  env: Environment,
  more: Omit<Announcement, "router"> = {},
): Promise<void> {
  const told = once(process, "SIGTERM");
  // A second signal must not cut the stop short.
  process.on("SIGTERM", () => undefined);
  await rm(LAB_FILE.stopRequest, { force: true });
  const lab = launch("unshare", args, {
    cwd: ".",
    env: { ...process.env, ...env },
    log: "inside.log",
    orphanSignal: "KILL",
  });
  console.log(JSON.stringify({ router: lab.id, ...more } satisfies Announcement));

  await Promise.race([told, lab.exited]);
  setTimeout(() => lab.send("SIGKILL"), STOP_TIMEOUT_MS).unref();
  // If the folder has been deleted, the lab is stopping already.
  await writeFile(LAB_FILE.stopRequest, "").catch(() => undefined);
  await lab.exited;
  console.log(await readFile("inside.log", "utf8").catch(() => ""));
}
