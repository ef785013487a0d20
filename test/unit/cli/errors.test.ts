import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { unknownCommand } from "../../../src/cli/unknown-command.js";
import { keelson, keelsonJson } from "../../support/programs.js";
import { EXAMPLE, edited, folderWith } from "../../support/project.js";

const FILES = { "broken.yaml": edited({ "network.nodes": "10.10.0.5/16" }), "cluster.yaml": EXAMPLE };
const COMMANDS = ["init", "check", "render", "report", "plan", "up", "status", "backup", "restore", "down", "doctor"];

test.for([
  [[], "invalid-usage", /keelson --help/],
  [["edge"], "invalid-usage", /keelson edge --help/],
  [["check", "--onlin"], "invalid-usage", /keelson check --help/],
  [["edge", "status", "--edge", "a", "b", "c"], "invalid-usage", /keelson edge status --help/],
  [["down"], "invalid-usage", /--yes/],
  [["backup", "--list", "--out", "a"], "invalid-usage", /--list/],
  [["init", "--distribution", "eks"], "file-exists", /another file name/],
  [["report", "--out", "cluster.yaml"], "file-exists", /another file name/],
  [["report", "--out", "cluster.yaml/report.html"], "system-error", /permissions/],
])("%j fails with the code %s and a hint", async ([args, code, hint]) => {
  const { exitCode, error, stderr } = await keelsonJson(args, { cwd: folderWith(FILES) });
  expect({ exitCode, ...error }).toMatchObject({ exitCode: 1, code, hint: expect.stringMatching(hint) });
  expect(stderr.split(error.message)).toHaveLength(2);
});

test("a bug has the code `unknown` and a stack trace", async () => {
  // Makes the first attempt to print JSON throw.
  const bug =
    "const real = JSON.stringify; JSON.stringify = (value, ...rest) => (value?.rules ? null.id : real(value, ...rest));";
  const cwd = folderWith({ "bug.cjs": bug });
  const { error, stderr } = await keelsonJson(["explain"], { cwd, env: { NODE_OPTIONS: "--require ./bug.cjs" } });
  expect(error).toMatchObject({ code: "unknown", hint: expect.stringContaining("bug in Keelson") });
  expect(stderr).toMatch(/TypeError[\s\S]*^ {4}at /m);
});

test("a rehearsal prints its failure once", async () => {
  const { all } = await keelson(["rehearse", "broken.yaml"], { cwd: folderWith(FILES), all: true });
  expect(all.match(/broken\.yaml has 1 error/g)).toHaveLength(1);
});

test.for([
  [["apply", "-auto-approve", "--sandbox", "--yes"], /`keelson up`/],
  [["destroy", "--yes"], /^Run `keelson down`/],
  [["validate", "cluster", "--wait", "10m"], /`keelson check`/],
  [["diff", "--help"], /`keelson plan`/],
  [["upgrade", "cluster", "--version", "1.35"], /Edit the version in the cluster file.*`keelson up`/],
  [["create", "cluster", "-f", "cluster.yaml"], /`keelson init`.*`keelson up`/],
  [["--json", "delete", "nodegroup"], /`keelson down`.*only a part/],
  [["help", "update"], /`keelson up`/],
])("%j runs nothing, and points to Keelson's command", async ([args, hint]) => {
  const cwd = folderWith(FILES);
  expect(await keelsonJson(args, { cwd })).toMatchObject({
    exitCode: 1,
    error: { code: "invalid-usage", hint: expect.stringMatching(hint) },
  });
  expect(readdirSync(cwd).sort()).toEqual(Object.keys(FILES));
});

test.for([["--help"], ["help"], ["completion", "fish"]])("%s lists no verb of another tool", async (args) => {
  const { stdout, exitCode } = await keelson(args);
  const commands = stdout.match(/(?<=^ {2}|-f -a )[a-z]+/gm);
  expect([exitCode, commands.includes("rehearse")]).toEqual([0, true]);
  expect(commands.filter((word) => /^(apply|destroy|validate|diff|upgrade|create|delete)$/.test(word))).toEqual([]);
});

test.for(["restart", "store", "resort", "restored", "destory", "done", "own", "town", "download", "constructor"])(
  "`%s` does not lead to `restore` or `down`",
  (word) => expect(unknownCommand(word, COMMANDS).hint).not.toMatch(/restore|down/),
);

test.for([
  ["chekc", "check"],
  ["stats", "status"],
  ["dwon", "down"],
  ["retsore", "restore"],
])("the typo `%s` leads to `%s`", ([word, command]) => {
  expect(unknownCommand(word, COMMANDS).hint).toContain(`Did you mean \`keelson ${command}\`?`);
});
