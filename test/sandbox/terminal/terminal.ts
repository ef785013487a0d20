import { once } from "node:events";
import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { execa } from "execa";
import { onTestFinished } from "vitest";
import { CLI, needs } from "../../support/programs.js";

/** Runs the built CLI on a real pseudo-terminal. */
export async function onTerminal(context, args, options) {
  needs(context, "python3, for a pseudo-terminal", "python3", "-c", "import os, pty; os.waitstatus_to_exitcode");
  const relay = execa("python3", [join(import.meta.dirname, "pty-relay.py"), process.execPath, CLI, ...args], {
    ...options,
    env: { TERM: "xterm", NO_COLOR: "1", ...options.env },
    reject: false,
  });
  let raw = "";
  relay.stdout.on("data", (chunk) => {
    raw += chunk;
  });
  const pid = Number.parseInt(String(await once(relay.stderr, "data")), 10);
  const ended = relay.then(({ stdout, stderr }) => ({ raw: stdout, status: Number(stderr.split("\n")[1]) }));
  onTestFinished(async () => {
    if (relay.exitCode === null) process.kill(pid, "SIGKILL");
    await ended;
  });
  return {
    /** What the CLI wrote, with its escape sequences, and its exit status, which is negative after a fatal signal. */
    ended,
    type: (keys) => relay.stdin.write(keys),
    kill: (signal) => process.kill(pid, signal),
    close: () => relay.stdin.end(),
    async shows(pattern) {
      while (!pattern.test(stripVTControlCharacters(raw))) {
        const hasEnded = await Promise.race([once(relay.stdout, "data").then(() => false), ended.then(() => true)]);
        if (hasEnded) throw new Error(`The CLI ended without showing ${pattern}:\n${raw}`);
      }
    },
  };
}
