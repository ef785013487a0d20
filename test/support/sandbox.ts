import { readdirSync, readFileSync, readlinkSync } from "node:fs";
import { onTestFinished } from "vitest";
import { Sandbox } from "../../src/sandbox/aws/sandbox.js";
import { afterFile } from "./clean-up.js";

/** A sandbox that lasts as long as the test file. */
export async function sandboxForFile(options = {}) {
  const sandbox = await Sandbox.temporary(options);
  afterFile(() => sandbox.close());
  return sandbox;
}

/** A sandbox that lasts as long as the test. */
export async function sandboxForTest(options = {}) {
  const sandbox = await Sandbox.temporary(options);
  onTestFinished(() => sandbox.close());
  return sandbox;
}

/** For a sandbox in which nothing is built. */
export const EMULATOR_ONLY = { builds: false };

/** The processes whose working folder is within this one. */
export function processesIn(folder) {
  return readdirSync("/proc").flatMap((pid) => {
    try {
      if (!readlinkSync(`/proc/${pid}/cwd`).startsWith(folder)) return [];
      return [{ pid: Number(pid), command: readFileSync(`/proc/${pid}/cmdline`, "utf8").replaceAll("\0", " ") }];
    } catch {
      return [];
    }
  });
}

/** Resolves once a running CLI has written a line that matches. */
export function untilItSays(child, pattern) {
  return new Promise((resolve, reject) => {
    let said = "";
    child.stderr.on("data", (chunk) => {
      said += chunk;
      if (pattern.test(said)) resolve(said);
    });
    child.on("exit", () => reject(new Error(`It ended without saying ${pattern}:\n${said}`)));
  });
}
