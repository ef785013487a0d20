import { basename } from "node:path";
import { execa } from "execa";
import { KeelsonError } from "../errors.js";
import type { Environment } from "./folders.js";

export interface CommandOptions {
  readonly timeoutSeconds?: number;
  readonly signal?: AbortSignal;
}

/** Runs one program with these arguments, and gives what it printed. A failure is a `KeelsonError` in its words. */
export type Command = (args: readonly string[], options?: CommandOptions) => Promise<string>;

const DEFAULT_TIMEOUT = 600;

/** `first` are arguments that every call starts with. `name` is what a failure calls the program. */
export function commandOf(
  program: string,
  env: Environment,
  first: readonly string[] = [],
  missing?: string,
  name = basename(program),
): Command {
  return async (args, { timeoutSeconds = DEFAULT_TIMEOUT, signal } = {}) => {
    const result = await execa(program, [...first, ...args], {
      env: { ...env, LC_ALL: "C" },
      extendEnv: false,
      reject: false,
      stdin: "ignore",
      timeout: timeoutSeconds * 1000,
      cancelSignal: signal,
    });
    signal?.throwIfAborted();
    if (!result.failed) return result.stdout;
    if (result.code === "ENOENT") throw new KeelsonError(`${program} is not installed`, missing);
    const reason = result.timedOut ? `no answer within ${timeoutSeconds} s` : result.stderr.trim();
    throw new KeelsonError(`${name} ${args[0]} failed: ${reason.replace(/^error: /gm, "")}`);
  };
}
