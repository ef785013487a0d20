import { existsSync, readdirSync, readFileSync, readlinkSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Tofu } from "../../src/tools/tofu.js";
import { toolchain } from "../support/programs.js";
import { folderWith } from "../support/project.js";

const MODULE = 'terraform {\n  required_providers {\n    aws = { source = "hashicorp/aws" }\n  }\n}\n';

async function workFolder() {
  const folder = folderWith({ "main.tf": MODULE });
  const tofu = new Tofu({ program: await toolchain.find("tofu"), folder, env: async () => ({ HOME: folder }) });
  const mirror = await toolchain.providerMirror();
  /** Whether `tofu init` ran. */
  const init = async (inputs) => {
    rmSync(join(folder, "init.log"), { force: true });
    await tofu.initOnce(mirror, inputs, (error) => Promise.reject(error));
    return existsSync(join(folder, "init.log"));
  };
  return { folder, tofu, mirror, init };
}

test("`init` runs again for new inputs, unknown ones, a deleted directory and after a failure, and not otherwise", async () => {
  const { folder, tofu, init } = await workFolder();
  expect([await init("a"), await init("a"), await init("b"), await init(), await init()]).toEqual([
    true,
    false,
    true,
    true,
    true,
  ]);
  await init("a");
  rmSync(join(folder, ".terraform"), { recursive: true });
  expect(await init("a")).toBe(true);
  rmSync(join(folder, ".terraform.lock.hcl"));
  await expect(tofu.plan()).rejects.toThrow("lock file");
  expect([await init("a"), await init("a")]).toEqual([true, false]);
});

test("a directory that links the provider itself, as the first release left it, gets the launcher", async () => {
  const { folder, tofu, mirror, init } = await workFolder();
  await tofu.init(await toolchain.providerMirror("provider"));
  const before = readFileSync(join(folder, ".terraform.lock.hcl"), "utf8");
  await init("a");
  const [link] = readdirSync(join(folder, ".terraform/providers"), { recursive: true }).filter((path) =>
    /\d\/\w+_\w+$/.test(path),
  );
  expect(readlinkSync(join(folder, ".terraform/providers", link))).toContain(mirror);
  expect(readFileSync(join(folder, ".terraform.lock.hcl"), "utf8")).not.toBe(before);
});
