import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, readdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { RunOptions } from "../../../../engine/events.js";
import { hasCode, KeelsonError } from "../../../../errors.js";
import { cacheFolder, type Environment } from "../../../../tools/folders.js";
import { launch } from "../../../../tools/launch.js";
import { identify, isRunning } from "../../../../tools/process-id.js";
import { SYSTEM_PATH } from "../../shared/requirements.js";
import common from "./common.sh?raw";

/** One part of the node image, and how it is made. */
export interface Recipe {
  /** Its folder is named after this, and after a digest of `script` and `files`. */
  readonly name: string;
  readonly script: string;
  /** They are put beside the script. */
  readonly files?: Readonly<Record<string, string>>;
  /** Asked for only when the part must be built. */
  inputs(): Promise<{ env: Environment; args?: readonly string[] }>;
}

const PROXY_VARIABLES = /^(https?|no)_proxy$/i;
const UNFINISHED = /^unfinished\.(\d+)\.(\d+)\./;

/** The folder of a part. It is built within `parent` if it is not there, and appears whole or not at all. */
export async function build(recipe: Recipe, options: RunOptions, parent?: string): Promise<string> {
  const files = { ...recipe.files, "common.sh": common, "build.sh": recipe.script };
  const digest = createHash("sha256").update(JSON.stringify(files)).digest("hex").slice(0, 12);
  const cache = join(cacheFolder(process.env), "nodes");
  const folder = join(parent ?? cache, `${recipe.name}-${digest}`);
  if (existsSync(folder)) return folder;

  const inputs = await recipe.inputs();
  // Private, because a root filesystem holds setuid programs.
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
      // Another Keelson was first.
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

/** Its mounts and processes are in namespaces that end with it. */
async function runScript(
  cwd: string,
  { env, args = [] }: Awaited<ReturnType<Recipe["inputs"]>>,
  { onEvent, signal }: RunOptions,
): Promise<void> {
  signal?.throwIfAborted();
  const log = join(cwd, "scratch/log");
  const proxies = Object.entries(process.env).filter(([name]) => PROXY_VARIABLES.test(name));
  const unshare = ["--mount", "--pid", "--fork", "--kill-child", "--mount-proc"];
  const { exited, send } = launch("unshare", [...unshare, "bash", "scratch/recipe/build.sh", ...args], {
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
    onEvent?.({ type: "waiting", message: `Building the node image, once: ${lines.at(-1)?.slice(0, 80)}` });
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
  throw new KeelsonError(
    `Building the node image failed:\n${lines.slice(-15).join("\n")}`,
    "It needs a Debian mirror (KEELSON_DEBIAN_MIRROR names another), Debian's keyring, and 3 GB in a KEELSON_CACHE_DIR that overlayfs can write to.",
  );
}
