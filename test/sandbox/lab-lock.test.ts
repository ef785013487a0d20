import { randomUUID } from "node:crypto";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { beforeEach, expect, onTestFinished, test } from "vitest";
import { awaitOtherLabs, holdLabLock } from "../../src/sandbox/labs/shared/lock/lock.js";
import { Services } from "../../src/sandbox/services.js";
import { kill, signalProcess } from "../../src/tools/process-id.js";
import { folderWith } from "../support/project.js";

// Each test has a lock of its own name, so none waits for a real lab.
let name;

beforeEach((context) => {
  if (process.platform !== "linux") context.skip("needs Linux");
  name = `keelson-test-${randomUUID()}`;
});

function sandbox(cluster, persistent) {
  const services = new Services(join(folderWith(), ".keelson", `${cluster}.sandbox`), persistent);
  onTestFinished(() => services.stopAll());
  const notices = [];
  const hold = (signal) =>
    holdLabLock(services, cluster, { signal, onEvent: ({ message }) => notices.push(message) }, name);
  return { services, notices, hold };
}

test("a second lab fails at once behind a persistent sandbox, and the error names that sandbox and how to stop it", async () => {
  const [first, second] = [sandbox("first", true), sandbox("second", false)];
  for (const _ of [1, 2]) await first.hold();
  await expect(second.hold()).rejects.toMatchObject({
    message: expect.stringContaining(`The sandbox of first, in ${first.services.sandboxFolder}, runs a lab`),
    hint: expect.stringContaining(
      `down --sandbox\` for the cluster file in ${join(first.services.sandboxFolder, "../..")},`,
    ),
  });
  await expect(awaitOtherLabs({}, name)).rejects.toThrow("The sandbox of first");
  await first.services.stopAll();
  await awaitOtherLabs({}, name);
  await second.hold();
});

test("of several rehearsals at once one has the lock, and the others say so and take their turns", async () => {
  const all = ["a", "b", "c"].map((cluster) => sandbox(cluster, false));
  const holders = [];
  const turns = all.map(({ hold }, index) => hold().then(() => holders.push(index)));
  for (const turn of [0, 1, 2]) {
    await expect.poll(() => holders.length, { timeout: 30_000 }).toBe(turn + 1);
    const told = `rehearsal of ${"abc"[holders[turn]]} to end`;
    const waiting = all.filter((_, index) => !holders.includes(index));
    await expect
      .poll(() => waiting.every(({ notices }) => notices.at(-1)?.includes(told)), { timeout: 30_000 })
      .toBe(true);
    expect(holders).toHaveLength(turn + 1);
    await all[holders[turn]].services.stopAll();
  }
  await Promise.all(turns);
});

test("a wait can be interrupted, and a killed holder leaves no lock behind", async () => {
  const [first, second] = [sandbox("first", false), sandbox("second", false)];
  await first.hold();
  await expect(second.hold(AbortSignal.timeout(300))).rejects.toThrow(/abort/);
  await kill(await first.services.idOf("lab-lock"));
  await second.hold();
});

test.for([
  ["is told to end", async ({ services }) => signalProcess(await services.idOf("lab-lock"), "SIGTERM")],
  ["has lost its folder", ({ services }) => rmSync(services.sandboxFolder, { recursive: true })],
])("a holder that %s keeps the lock until its lab has stopped", async ([, end]) => {
  const [first, second] = [sandbox("first", false), sandbox("second", false)];
  await first.hold();
  await first.services.start("lab", { program: "sleep", args: ["60"], cwd: "/", ready: () => true });
  const lab = await first.services.idOf("lab");
  onTestFinished(() => kill(lab));
  await expect(second.hold(AbortSignal.timeout(1500))).rejects.toThrow(/abort/);
  await end(first);
  await expect(second.hold(AbortSignal.timeout(1500))).rejects.toThrow(/abort/);
  await kill(lab);
  await second.hold();
});
