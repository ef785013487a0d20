/** The rules of docs/internals/architecture.md that the linter cannot check. */
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "../support/project.js";

const SOURCES = readdirSync(join(ROOT, "src"), { recursive: true })
  .filter((path) => path.endsWith(".ts"))
  .map((path) => [path, readFileSync(join(ROOT, "src", path), "utf8")]);

/** The files in some directories whose code matches, leaving comments out. */
const filesWith = (directories, pattern) =>
  SOURCES.filter(
    ([path, text]) => directories.test(path) && pattern.test(text.replace(/\/\*[\s\S]*?\*\/|\/\/ .*/g, "")),
  )
    .map(([path]) => path)
    .sort();

test("operations name no target", () => {
  expect(filesWith(/^operations\//, /\b(aws|eks|kubeadm|talos|libvirt)/i)).toEqual([]);
});

test("below the sandbox, only the runner knows what a world withholds", () => {
  const driver = /^(operations|targets|kubernetes|engine)\//;
  expect(filesWith(driver, /\bwithheld\b/)).toEqual(["engine/run.ts", "engine/world.ts"]);
  expect(filesWith(driver, /\.skipReason\(/)).toEqual(["engine/health.ts", "engine/plan.ts", "engine/run.ts"]);
  expect(filesWith(driver, /\.skip\(/)).toEqual(["engine/run.ts"]);
  // This file passes on what a stand-in has said about the charts that it left out.
  expect(filesWith(driver, /\.omit\(/)).toEqual(["kubernetes/addons/phases.ts"]);
});

test("only `execute` commits", () => {
  expect(filesWith(/./, /session\.commit\(/)).toEqual(["engine/execute.ts"]);
});

test("every error that Keelson makes has a code", () => {
  expect(filesWith(/./, /new KeelsonError\(/)).toEqual(["errors.ts"]);
});
