import { readdirSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { unlock } from "../../../src/operations/unlock.js";
import { lockRun, readHolder } from "../../../src/state/run-lock.js";
import { diskStore, STATE_FILE } from "../../../src/state/store.js";
import { folderWith, projectOf, TALOS } from "../../support/project.js";

test.for(["", '{"format":1,"id', "\0\0\0", "null", "{}"])(
  "a run lock that holds %j is cleared by `unlock`",
  async (text) => {
    const project = await projectOf(TALOS);
    const store = diskStore(`${project.folder}/.keelson/${/^name: (\S+)/m.exec(TALOS)[1]}`);
    await store.write(STATE_FILE.runLock, text);
    await expect(lockRun(store, "up", vi.fn())).rejects.toMatchObject({
      code: "locked",
      message: expect.stringContaining("run-lock.json is empty or damaged"),
      hint: expect.stringContaining("keelson unlock"),
    });
    expect((await unlock(project)).holder).toContain("damaged");
    expect(await readHolder(store)).toBeUndefined();
  },
);

test("a run that died while taking over a lock does not block the next takeover", async () => {
  const store = diskStore(folderWith());
  await lockRun(store, "up", vi.fn());
  const dead = { ...(await readHolder(store)), process: { pid: process.pid, started: "earlier" } };
  await store.write(STATE_FILE.runLock, JSON.stringify(dead));
  await store.write(`${STATE_FILE.runLock}.${dead.id}.breaking`, JSON.stringify({ ...dead, id: "second" }));
  await lockRun(store, "down", vi.fn());
  expect([(await readHolder(store)).command, readdirSync(store.location)]).toEqual(["down", [STATE_FILE.runLock]]);
});

test("a run has the lock when its write succeeded and was reported as a conflict", async () => {
  const disk = diskStore(folderWith());
  const store = { ...disk, create: (name, content) => disk.create(name, content).then(() => false) };
  await (await lockRun(store, "up", vi.fn()))();
  expect(await readHolder(store)).toBeUndefined();
});
