import { spawn } from "node:child_process";
import { once } from "node:events";
import { readlinkSync } from "node:fs";
import { beforeEach, expect, onTestFinished, test } from "vitest";
import { entering } from "../../src/sandbox/labs/shared/confinement.js";
import { runOn } from "../../src/sandbox/labs/shared/network.js";
import { identify, isRunning, kill } from "../../src/tools/process-id.js";
import { needs } from "../support/programs.js";

const WHERE = ["readlink", "/proc/self/ns/net"];

beforeEach((context) => needs(context, "user and network namespaces", "unshare", "-rn", "true"));

async function start(...prefix) {
  const [program, ...args] = [...prefix, "sh", "-c", "echo ready; exec sleep 60"];
  const child = spawn(program, args, { stdio: ["ignore", "pipe", "inherit"] });
  onTestFinished(() => child.kill("SIGKILL"));
  await once(child.stdout, "data");
  return identify(child.pid);
}

test("a command runs in a process's namespaces, and nowhere once that has ended", async () => {
  const id = await start("unshare", "-rn");
  expect(await runOn(entering(id, "user", "net"), WHERE)).toBe(readlinkSync(`/proc/${id.pid}/ns/net`));
  await kill(id);
  await expect(runOn(entering(id, "user", "net"), WHERE)).rejects.toThrow("no longer runs");
});

test.for([
  ["a later process", { started: "1" }],
  ["a process of a later boot", { boot: "00000000-0000-0000-0000-000000000000" }],
])("%s with the same number is neither entered nor signalled", async ([, earlier]) => {
  const id = await start("unshare", "-rn");
  await expect(runOn(entering({ ...id, ...earlier }, "user", "net"), WHERE)).rejects.toThrow("no longer runs");
  await kill({ ...id, ...earlier });
  expect(isRunning(id)).toBe(true);
});

test("a process of the computer itself is never entered", async () => {
  const id = await start();
  for (const namespaces of [[], ["net"], ["user", "mnt", "pid"]])
    await expect(runOn(entering(id, ...namespaces), WHERE)).rejects.toThrow("no longer runs");
});
