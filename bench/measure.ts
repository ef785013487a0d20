/** Runs and times commands for the benchmarks. */
import { spawnSync } from "node:child_process";
import { mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { cacheFolder } from "../src/tools/folders.js";
import { Toolchain } from "../src/tools/toolchain.js";

const CLI = resolve("dist/keelson.cjs");
export const EXAMPLE = resolve("examples/spot-kubeadm.yaml");
export const folder = mkdtempSync(join(tmpdir(), "keelson-bench-"));
export const toolchain = new Toolchain({ onProgress: console.error });
/**
 * A minimal environment, because a variable such as NODE_EXTRA_CA_CERTS slows `node -e 0` down, and would flatter the
 * ratios.
 */
export const env = {
  PATH: process.env.PATH,
  HOME: folder,
  KEELSON_CACHE_DIR: cacheFolder(process.env),
  KEELSON_CHART_DIR: process.env.KEELSON_CHART_DIR,
};

export type Command = readonly [string, ...string[]];

export function time(
  [program, ...args]: Command,
  overrides: object = {},
): { ms: number; stdout: string; stderr: string } {
  const started = performance.now();
  const { status, stdout, stderr } = spawnSync(program, args, { env: { ...env, ...overrides }, encoding: "utf8" });
  if (status !== 0) throw new Error(`${program} ${args.join(" ")} failed:\n${stdout}${stderr}`);
  return { ms: performance.now() - started, stdout, stderr };
}

/** The median time of each command. The commands alternate, after one untimed round that warms the caches. */
export function medians(commands: readonly Command[], rounds: number): number[] {
  const times = Array.from({ length: rounds + 1 }, () => commands.map((command) => time(command).ms)).slice(1);
  return commands.map((_, index) => times.map((round) => round[index] ?? 0).sort((a, b) => a - b)[rounds >> 1] ?? 0);
}

export const keelson = (...args: string[]): Command => [process.execPath, CLI, ...args];
export const pair = (a: number, b: number): string => `${a.toFixed(0)} ms and ${b.toFixed(0)} ms`;
