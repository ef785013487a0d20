import type { Project } from "../config/load.js";
import type { RunOptions } from "../engine/events.js";
import { KeelsonError } from "../errors.js";
import { Progress, type ProgressOptions } from "./progress.js";

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

export function hasTerminal(): boolean {
  return process.stdin.isTTY === true && process.stderr.isTTY === true;
}

/** How to ask before a change: not at all with `--yes`, and never without a terminal. */
export function confirmation(yes: boolean | undefined, command: string): (question: string) => Promise<boolean> {
  if (yes) return () => Promise.resolve(true);
  if (!hasTerminal()) {
    throw new KeelsonError(
      `\`keelson ${command}\` asks before it changes anything, and there is no terminal`,
      "Add --yes.",
    );
  }
  return async (message) => {
    const { confirm } = await import("@clack/prompts");
    return (await confirm({ message, initialValue: false, output: process.stderr })) === true;
  };
}

/** Runs an operation with its progress shown, and turns Ctrl-C into a safe stop. */
export async function attended<T>(
  project: Project | undefined,
  shown: ProgressOptions,
  work: (options: RunOptions) => Promise<T>,
): Promise<T> {
  const progress = new Progress(project, shown);
  const controller = new AbortController();
  const interrupt = (): void => {
    progress.print(
      controller.signal.aborted ? "Still stopping. Ending OpenTofu now could lose state." : "Stopping safely…",
    );
    controller.abort();
  };
  for (const signal of SIGNALS) process.on(signal, interrupt);
  try {
    return await work({ onEvent: progress.onEvent, signal: controller.signal });
  } catch (error) {
    if (!controller.signal.aborted) throw error;
    throw new KeelsonError("Interrupted", "Nothing is lost. Run the command again to carry on.", { cause: error });
  } finally {
    progress.stop();
    for (const signal of SIGNALS) process.off(signal, interrupt);
  }
}
