import { spawn } from "node:child_process";
import { once } from "node:events";
import { renameSync, writeFileSync } from "node:fs";
import { open, rename } from "node:fs/promises";
import { text } from "node:stream/consumers";

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

/** Runs a program, and fails with what it said unless it ends with one of `successes`. */
export async function run(program: string, args: readonly string[], input = "", successes = [0]): Promise<string> {
  const child = spawn(program, args, { timeout: 60_000 });
  child.stdin.on("error", () => undefined).end(input);
  const [[status], output, complaint] = await Promise.all([
    once(child, "close"),
    text(child.stdout),
    text(child.stderr),
  ]);
  if (!successes.includes(status)) throw new Error(`${program} failed: ${complaint.trim().slice(-1000)}`);
  return output;
}

/** Replaces a file so that a power cut leaves the old content or the new. `check` may refuse the new one. */
export async function store(path: string, content: string, check?: (path: string) => Promise<unknown>): Promise<void> {
  const draft = `${path}.${process.pid}.new`;
  const file = await open(draft, "w");
  try {
    await file.writeFile(content);
    await file.sync();
  } finally {
    await file.close();
  }
  await check?.(draft);
  await rename(draft, path);
}

/** A file that keepalived follows. */
export class Flag {
  readonly #path: string;
  #raised: boolean | undefined;

  constructor(path: string) {
    this.#path = path;
  }

  set(raised: boolean): void {
    if (raised === this.#raised) return;
    // keepalived would read a file that is being written as 0.
    writeFileSync(`${this.#path}.new`, raised ? "1\n" : "0\n");
    renameSync(`${this.#path}.new`, this.#path);
    this.#raised = raised;
  }
}

/** Runs a task whenever it is asked for, and never twice at once. Requests during a run make one more. */
export function coalesce(task: () => Promise<void>): () => void {
  let running = false;
  let wanted = false;
  const drain = async (): Promise<void> => {
    for (; wanted; await task()) wanted = false;
    running = false;
  };
  return () => {
    wanted = true;
    if (running) return;
    running = true;
    setImmediate(drain);
  };
}
