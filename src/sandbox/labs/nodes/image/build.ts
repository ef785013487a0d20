import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, readdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { RunOptions } from "../../../../engine/events.js";
import { failure, hasCode } from "../../../../errors.js";
import { cacheFolder, type Environment } from "../../../../tools/folders.js";
import { launch } from "../../../../tools/launch.js";
import { identify, isRunning } from "../../../../tools/process-id.js";
import { NEW_MOUNT_AND_PID_NAMESPACES } from "../../shared/confinement.js";
import { SYSTEM_PATH } from "../../shared/requirements.js";
import common from "./common.sh?raw";

/** One part of the node image, and how to build it. */
export interface Recipe {
  /** The part's directory has this name, followed by a digest of `script` and `files`. */
  readonly name: string;
  readonly script: string;
  /** Extra files, which are written next to the script. */
  readonly files?: Readonly<Record<string, string>>;
  /** Called only when the part must be built. */
  inputs(): Promise<{ env: Environment; args?: readonly string[] }>;
}

const PROXY_VARIABLES = /^(https?|no)_proxy$/i;
const UNFINISHED = /^unfinished\.(\d+)\.(\d+)\./;

/**
 * Returns a part's directory in `parent` or the cache. A missing part is built, and its directory appears atomically.
 */
export async function build(recipe: Recipe, options: RunOptions, parent?: string): Promise<string> {
  const files = { ...recipe.files, "common.sh": common, "build.sh": recipe.script };
  const digest = createHash("sha256").update(JSON.stringify(files)).digest("hex").slice(0, 12);
  const cache = join(cacheFolder(process.env), "nodes");
  const folder = join(parent ?? cache, `${recipe.name}-${digest}`);
  if (existsSync(folder)) return folder;

  const inputs = await recipe.inputs();
  // The directory is private, because a root filesystem holds setuid programs.
  await mkdir(cache, { recursive: true, mode: 0o700 });
  await removeAbandoned(cache);
  const { pid, started } = identify(process.pid);
  const work = join(cache, `unfinished.${pid}.${started}.${recipe.name}`);
  try {
    await mkdir(join(work, "scratch/recipe"), { recursive: true });
    for (const [name, text] of Object.entries(files)) await writeFile(join(work, "scratch/recipe", name), text);
    await runScript(work, inputs, options);
    await rm(join(work, "scratch"), { recursive: true });
    await rename(work, folder).catch((error: unknown) => {
      // Another Keelson process finished the same part first.
      if (!hasCode(error, "ENOTEMPTY", "EEXIST")) throw error;
    });
    return folder;
  } finally {
    await rm(work, { recursive: true, force: true, maxRetries: 5 });
  }
}

async function removeAbandoned(cache: string): Promise<void> {
  for (const name of await readdir(cache)) {
    const [, pid, started] = UNFINISHED.exec(name) ?? [];
    if (started && !isRunning({ pid: Number(pid), started }))
      await rm(join(cache, name), { recursive: true, force: true });
  }
}

/** Runs the build script in its own namespaces, so that none of its mounts or processes outlive it. */
async function runScript(
  cwd: string,
  { env, args = [] }: Awaited<ReturnType<Recipe["inputs"]>>,
  { onEvent, signal }: RunOptions,
): Promise<void> {
  signal?.throwIfAborted();
  const log = join(cwd, "scratch/log");
  const proxies = Object.entries(process.env).filter(([name]) => PROXY_VARIABLES.test(name));
  const script = ["bash", "scratch/recipe/build.sh", ...args];
  const { exited, send } = launch("unshare", [...NEW_MOUNT_AND_PID_NAMESPACES, ...script], {
    cwd,
    env: { PATH: SYSTEM_PATH, HOME: "/root", ...Object.fromEntries(proxies), ...env },
    log,
    orphanSignal: "KILL",
  });
  let shown = 0;
  const show = async (): Promise<string[]> => {
    const lines = (await readFile(log, "utf8").catch(() => "")).trim().split("\n");
    const stages = lines.flatMap((line) => /^keelson: (.*)/.exec(line)?.[1] ?? []);
    for (const stage of stages.slice(shown))
      onEvent?.({ type: "progress", message: `Node image: ${stage}`, setup: true });
    shown = Math.max(shown, stages.length);
    onEvent?.({ type: "waiting", message: `Building the node image (first run only): ${lines.at(-1)?.slice(0, 80)}` });
    return lines;
  };
  const ticker = setInterval(show, 1000);
  const stop = (): void => send("SIGKILL");
  signal?.addEventListener("abort", stop);
  const status = await exited;
  clearInterval(ticker);
  signal?.removeEventListener("abort", stop);
  signal?.throwIfAborted();
  const lines = await show();
  if (status === 0) return;
  throw failure(
    "sandbox-failed",
    `Building the node image failed:\n${lines.slice(-15).join("\n")}`,
    "Check that a Debian mirror is reachable (set KEELSON_DEBIAN_MIRROR to use another), that Debian's keyring is installed, and that KEELSON_CACHE_DIR has 3 GB free on a file system that overlayfs can write to.",
  );
}
