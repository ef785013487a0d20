import { basename } from "node:path";
import { execa } from "execa";
import { failure } from "../errors.js";
import type { Environment } from "./folders.js";

export interface CommandOptions {
  readonly timeoutSeconds?: number;
  readonly signal?: AbortSignal;
}

/** Runs one program with these arguments, and returns its standard output. A failure quotes its error output. */
export type Command = (args: readonly string[], options?: CommandOptions) => Promise<string>;

const DEFAULT_TIMEOUT_SECONDS = 600;

/**
 * Every call starts with the arguments in `first`. `missing` is the hint for when the program is not installed, and
 * `name` is the program's name in error messages.
 */
export function commandOf(
  program: string,
  env: Environment,
  first: readonly string[] = [],
  missing?: string,
  name = basename(program),
): Command {
  return async (args, { timeoutSeconds = DEFAULT_TIMEOUT_SECONDS, signal } = {}) => {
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
    if (result.code === "ENOENT")
      throw failure(
        "tool-missing",
        `${program} is not installed`,
        missing ?? "Install it, or run `keelson doctor --install`.",
      );
    const reason = result.timedOut
      ? `no answer within ${timeoutSeconds} s`
      : result.stderr.trim() || `${result.shortMessage}`;
    throw failure(
      "tool-failed",
      `${name} ${args[0]} failed: ${reason.replace(/^error: /gm, "")}`,
      `Fix the error that ${name} reports, then run the command again.`,
    );
  };
}
