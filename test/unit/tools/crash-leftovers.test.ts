import { readFileSync, statSync } from "node:fs";
import { constants } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import { HEADER } from "../../../src/format/files.js";
import { diskStore, explainSystemError } from "../../../src/tools/files.js";
import { readLock, tryLock } from "../../../src/tools/lock.js";
import { lastProcessIn } from "../../../src/tools/tofu.js";
import { Toolchain } from "../../../src/tools/toolchain.js";
import { writeFiles } from "../../../src/tools/write-files.js";
import { withPrograms } from "../../support/installers.js";
import { folderWith } from "../../support/project.js";

const RENDERED = `${HEADER}\nlocals {}\n`;

test.for(["", HEADER.slice(0, 9)])(
  "a rendered file that was cut off to %j is replaced, not written in place",
  async (text) => {
    const folder = folderWith({ "main.tf": text });
    const path = join(folder, "main.tf");
    const { ino, mode } = statSync(path);
    await writeFiles(folder, new Map([["main.tf", RENDERED]]));
    expect([readFileSync(path, "utf8"), statSync(path).mode]).toEqual([RENDERED, mode]);
    expect(statSync(path).ino).not.toBe(ino);
  },
);

test("an empty record of OpenTofu's process names no process", async () => {
  expect(await lastProcessIn(folderWith({ "tofu.process.json": "" }))).toBeUndefined();
});

test.for([
  ["is empty", () => ""],
  ["is a dead process's", (holder) => JSON.stringify({ ...holder, process: { pid: process.pid, started: "earlier" } })],
  ["is old, and another computer's", (holder) => JSON.stringify({ ...holder, host: "other", since: new Date(0) })],
])("when the toolchain's lock %s, installations still run one at a time", async ([, leftover]) => {
  const busy = '"$KEELSON_CACHE_DIR/busy"';
  const env = withPrograms({ conda: `set -e; /bin/mkdir ${busy} "$5"; /bin/sleep 0.05; /bin/rmdir ${busy}` });
  const store = diskStore(join(env.KEELSON_CACHE_DIR, "tools"));
  await tryLock(store, "installing.json", "up", { isAbandoned: () => false });
  await store.write("installing.json", leftover(await readLock(store, "installing.json")));
  const packages = [..."abcdef"].map((name) => ({ name, version: "1" }));
  await Promise.all(packages.map((wanted) => new Toolchain({ env }).install(wanted)));
  expect(packages.filter((wanted) => !new Toolchain({ env }).installed(wanted))).toEqual([]);
});

test("failed system calls get a code, and other errors are left alone", () => {
  const failed = (fields) => explainSystemError(Object.assign(new Error("failed"), { syscall: "open", ...fields }));
  const full = { code: "disk-full", message: expect.stringContaining("/a/b") };
  expect(failed({ code: "ENOSPC", path: "/a/b" })).toMatchObject(full);
  expect(failed({ code: "UNKNOWN", errno: -constants.errno.EDQUOT, path: "/a/b" })).toMatchObject(full);
  expect(failed({ code: "EACCES", path: "/a/b" })).toMatchObject({ code: "system-error" });
  const bug = new TypeError("a bug");
  expect(explainSystemError(bug)).toBe(bug);
});
