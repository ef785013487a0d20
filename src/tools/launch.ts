import { spawn } from "node:child_process";
import { closeSync, openSync } from "node:fs";
import type { Writable } from "node:stream";
import type { Environment } from "./folders.js";
import { identify, type ProcessId } from "./process-id.js";
import tether from "./tether.sh?raw";

export interface LaunchOptions {
  readonly cwd: string;
  readonly env: Environment;
  /** The file for standard output and error. A pipe would kill the program with SIGPIPE when Keelson dies. */
  readonly log: string;
  /** The signal that the program receives if Keelson dies. Without one, the program outlives Keelson. */
  readonly orphanSignal?: "TERM" | "KILL";
}

export interface Launched {
  readonly id: ProcessId;
  /** The exit code, or null when a signal killed the program. */
  readonly exited: Promise<number | null>;
  send(signal: NodeJS.Signals): void;
}

/** Starts a program in a process group of its own, so that Ctrl-C reaches it only when Keelson passes it on. */
export function launch(program: string, args: readonly string[], options: LaunchOptions): Launched {
  const { cwd, env, orphanSignal } = options;
  const log = openSync(options.log, "w", 0o600);
  const child = orphanSignal
    ? spawn("/bin/sh", ["-c", tether, "tether", orphanSignal, program, ...args], {
        cwd,
        env,
        detached: true,
        stdio: ["ignore", log, log, "pipe"],
      })
    : spawn(program, args, { cwd, env, detached: true, stdio: ["ignore", log, log] });
  closeSync(log);

  const tetherPipe = child.stdio[3] as Writable | undefined;
  tetherPipe?.on("error", () => undefined);
  if (!tetherPipe) child.unref();
  const exited = new Promise<number | null>((resolve) => {
    child.once("error", () => resolve(null));
    child.once("exit", (code) => {
      tetherPipe?.end("\n");
      resolve(code);
    });
  });
  return { id: identify(child.pid ?? -1), exited, send: (signal) => void child.kill(signal) };
}
