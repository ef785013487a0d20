import { join } from "node:path";
import { S3 } from "@aws-sdk/client-s3";
import { beforeAll, describe, expect, test, vi } from "vitest";
import { decryptRecord, writeRecord } from "../../src/state/record.js";
import { lockRun, readHolder } from "../../src/state/run-lock.js";
import { s3Store } from "../../src/state/s3-store.js";
import { diskStore, STATE_FILE } from "../../src/state/store.js";
import { keelson } from "../support/programs.js";
import { EXAMPLE, folderWith } from "../support/project.js";
import { EMULATOR_ONLY, sandboxForFile } from "../support/sandbox.js";

const PASSPHRASE = "a passphrase for tests only";
let settings;
let folders = 0;

beforeAll(async () => {
  settings = (await sandboxForFile(EMULATOR_ONLY)).cloud.sdkSettings;
  await new S3({ ...settings, region: "us-east-1" }).createBucket({ Bucket: "state" });
});

async function leaveLock(store, changes) {
  await lockRun(store, "up", vi.fn());
  const holder = await readHolder(store);
  await store.write(
    STATE_FILE.runLock,
    JSON.stringify({ ...holder, process: { pid: process.pid, started: "earlier" }, ...changes }),
  );
}

describe.for([
  ["on disk", () => diskStore(folderWith())],
  ["in S3", () => s3Store({ bucket: "state", region: "us-east-1", folder: `cluster-${folders++}` }, settings)],
])("%s", ([, newStore]) => {
  test("of several runs at once one gets the lock, and the others are told who has it", async () => {
    const store = newStore();
    const results = await Promise.allSettled(Array.from({ length: 6 }, () => lockRun(store, "up", vi.fn())));
    const refusals = results.filter(({ status }) => status === "rejected").map(({ reason }) => reason.message);
    expect(refusals).toEqual(Array(5).fill(expect.stringMatching(`@.*process ${process.pid}.*keelson up`)));
    await results.find(({ status }) => status === "fulfilled").value();
    expect(await readHolder(store)).toBeUndefined();
  });

  test("the lock of a dead process is taken over by one run, and OpenTofu's goes with it", async () => {
    const store = newStore();
    await leaveLock(store, {});
    await store.write(STATE_FILE.tofuLock, "{}");
    const results = await Promise.allSettled(Array.from({ length: 6 }, () => lockRun(store, "down", vi.fn())));
    expect(results.filter(({ status }) => status === "fulfilled")).toHaveLength(1);
    expect((await readHolder(store)).command).toBe("down");
    expect(await store.read(STATE_FILE.tofuLock)).toBeUndefined();
  });

  test("a lock from another machine stays, and the command that removes it is named", async () => {
    const store = newStore();
    await leaveLock(store, { host: "elsewhere" });
    await expect(lockRun(store, "up", vi.fn())).rejects.toMatchObject({
      hint: expect.stringContaining("keelson unlock"),
    });
  });

  test("the record is encrypted, and opens only with its passphrase", async () => {
    const store = newStore();
    const record = {
      format: 1,
      owner: "the-owner",
      account: "1",
      lock: "{}",
      founded: true,
      bootDigests: {},
      fromANewerKeelson: 1,
    };
    await writeRecord(store, record, PASSPHRASE);
    const stored = await store.read(STATE_FILE.record);
    expect(stored.toString("latin1")).not.toContain("the-owner");
    expect(await decryptRecord(stored, PASSPHRASE, "")).toEqual(record);
    await expect(decryptRecord(stored, `${PASSPHRASE}!`, "")).rejects.toThrow("cannot be decrypted");
  });
});

test("a missing bucket is named", async () => {
  await expect(s3Store({ bucket: "absent", region: "us-east-1", folder: "a" }, settings).read("a")).rejects.toThrow(
    "bucket absent does not exist",
  );
});

test("`unlock` removes the lock of another machine", async () => {
  const cwd = folderWith({ "cluster.yaml": EXAMPLE });
  const store = diskStore(join(cwd, ".keelson/spot-lab"));
  await leaveLock(store, { host: "elsewhere" });
  expect((await keelson(["unlock", "--yes"], { cwd })).stdout).toMatch(/Removed the lock of .*@elsewhere/);
  expect(await readHolder(store)).toBeUndefined();
});
