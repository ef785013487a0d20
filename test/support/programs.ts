import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { execa } from "execa";
import { DEVELOPMENT_PROGRAMS } from "../../scripts/development-programs.js";
import { Toolchain } from "../../src/tools/toolchain.js";
import { ROOT } from "./project.js";

export const toolchain = new Toolchain();
export const CLI = join(ROOT, "dist/keelson.cjs");

/** Runs the built CLI. */
export function keelson(args, options = {}) {
  const stdin = "input" in options ? {} : { stdin: "ignore" };
  return execa(process.execPath, [CLI, ...args], { reject: false, ...stdin, ...options });
}

export async function keelsonJson(args, options = {}) {
  const { stdout, stderr, exitCode } = await keelson([...args, "--json"], options);
  if (!stdout) throw new Error(stderr);
  return { ...JSON.parse(stdout), exitCode, stderr };
}

/** Runs a program of the toolchain, in an environment with nothing of the user's. */
export async function run(name, args, options = {}) {
  const env = {
    PATH: "/usr/bin:/bin",
    HOME: options.cwd ?? "/nonexistent",
    AWS_EC2_METADATA_DISABLED: "true",
    ...options.env,
  };
  return execa(await toolchain.find(DEVELOPMENT_PROGRAMS[name] ?? name), args, { ...options, env, extendEnv: false });
}

export async function tofuInit(options) {
  await run("tofu", ["init", `-plugin-dir=${await toolchain.providerMirror()}`], options);
}

/** Skips a test on a machine where this command fails. In CI that is a failure. */
export function needs(context, what, command, ...args) {
  if (spawnSync(command, args, { stdio: "ignore" }).status === 0) return;
  if (process.env.CI) throw new Error(`CI must have ${what}`);
  context.skip(`needs ${what}`);
}
