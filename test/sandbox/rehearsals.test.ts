import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { cacheFolder } from "../../src/tools/folders.js";
import { keelson } from "../support/programs.js";
import { folderWith, ROOT } from "../support/project.js";
import { expectTourAsReleased } from "../support/release/expect.js";

test.for([
  ["eks", ["nodes"]],
  ["kubeadm", ["nodes"]],
  ["talos", ["machines", "nodes", "resize", "leftovers"]],
])("the %s example passes a whole rehearsal, with the release's steps", async ([distribution, skipped]) => {
  const { steps } = (await expectTourAsReleased(`${distribution} rehearsal`)).rehearse;
  // `xml` runs only where libvirt's schemas are installed.
  const others = steps.filter(({ id, status }) => status !== "passed" && id !== "xml");
  expect(others).toMatchObject(skipped.map((id) => ({ id, status: "skipped" })));
});

test("without a terminal a rehearsal prints a screenful, and says in one line that the charts cannot be reached", async () => {
  // Helm would otherwise ask the real repositories. Nothing listens on this port.
  const env = {
    KEELSON_CHART_DIR: "",
    HTTPS_PROXY: "http://127.0.0.1:9",
    NO_PROXY: "",
    no_proxy: "",
    KEELSON_CACHE_DIR: folderWith(),
  };
  symlinkSync(join(cacheFolder(process.env), "tools"), join(env.KEELSON_CACHE_DIR, "tools"));
  const { all, exitCode } = await keelson(["rehearse", "examples/spot-kubeadm.yaml"], { cwd: ROOT, env, all: true });
  const lines = all.split("\n").filter((line) => !/^ {8}.*\(\d+ s\)$/.test(line));
  expect([exitCode, lines.length < 35, lines.filter((line) => line.includes("cilium"))], all).toEqual([
    0,
    true,
    [expect.stringMatching(/charts +skipped +The charts of .* cannot be reached\. KEELSON_CHART_DIR/)],
  ]);
});
