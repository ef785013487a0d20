import { readFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { ROOT } from "../support/project.js";
import { expectTourAsReleased, RELEASE } from "../support/release/expect.js";
import { interfaceOf } from "../support/release/interface.js";

const released = JSON.parse(readFileSync(join(RELEASE, "interface.json"), "utf8"));
const current = await interfaceOf(ROOT);

test.for(Object.keys(released))("the release's %s are all still there", (kind) => {
  expect(released[kind].filter((name) => !current[kind].includes(name))).toEqual([]);
});

test("no key that a released file could do without has become required", () => {
  const keysOf = ({ keys }) => new Set(keys.map((line) => line.split(" ")[0]));
  const parentOf = (key) => key.slice(0, Math.max(key.lastIndexOf("."), 0));
  const [before, now] = [keysOf(released).add(""), keysOf(current)];
  const added = [...now].filter((key) => !before.has(key) && before.has(parentOf(key)) && /\w$/.test(key));
  expect(added.filter((key) => !current.keys.includes(`${key} is optional`))).toEqual([]);
});

test("the offline commands' JSON has the release's fields", async () => {
  await expectTourAsReleased("offline");
});

test("a program written against the release still type-checks", async () => {
  const flags = ["--ignoreConfig", "--noEmit", "--strict", "--skipLibCheck", "--module", "nodenext", "--types", "node"];
  const tsc = [join(ROOT, "node_modules/typescript/bin/tsc"), ...flags, join(RELEASE, "program.ts")];
  expect(await execa(process.execPath, tsc, { cwd: ROOT, reject: false })).toMatchObject({ stdout: "", exitCode: 0 });
});
