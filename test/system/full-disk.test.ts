import { once } from "node:events";
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, onTestFinished, test, vi } from "vitest";
import { HEADER } from "../../src/format/files.js";
import { lockRun } from "../../src/state/run-lock.js";
import { diskStore } from "../../src/state/store.js";
import { withSecretFiles } from "../../src/tools/secret-files.js";
import { Tofu } from "../../src/tools/tofu.js";
import { writeFiles } from "../../src/tools/write-files.js";
import { needs, toolchain } from "../support/programs.js";
import { folderWith } from "../support/project.js";
import { ENCRYPTION, MODULE } from "../tools/opentofu-module.js";

/** A tmpfs of 2 MiB in a mount namespace of its own, reached through the process that holds the namespace. */
async function smallDisk(context) {
  needs(context, "a mount namespace", "unshare", "--mount", "true");
  const mountPoint = folderWith();
  const script = 'mount -t tmpfs -o size=2m tmpfs "$0" && echo mounted && read -r _';
  const holder = execa("unshare", ["--mount", "sh", "-c", script, mountPoint], { reject: false });
  onTestFinished(() => void holder.stdin.end());
  await once(holder.stdout, "data");
  const folder = `/proc/${holder.pid}/root${mountPoint}`;
  const [filler, reserve] = [join(folder, "filler"), join(folder, "reserve")];
  const fill = (spareBytes = 0) => {
    writeFileSync(reserve, Buffer.alloc(spareBytes));
    expect(() => writeFileSync(filler, Buffer.alloc(1 << 22))).toThrow("ENOSPC");
    rmSync(reserve);
  };
  /** A script that runs a program inside the namespace, where it can find its working directory. */
  const inside = (program) => {
    const path = join(folderWith(), "program");
    const script = `#!/bin/sh\nexec nsenter --mount -t ${holder.pid} env -C ${mountPoint} ${program} "$@"\n`;
    writeFileSync(path, script, { mode: 0o755 });
    return path;
  };
  return { folder, fill, inside, free: () => rmSync(filler) };
}

const diskFullAt = (path) => ({ code: "disk-full", message: expect.stringContaining(path) });

test("on a full disk Keelson's own writes name their file, damage nothing, and work once there is space", async (context) => {
  const { folder, fill, free } = await smallDisk(context);
  const render = (text) => writeFiles(folder, new Map([["main.tf", `${HEADER}\n# ${text}\n`]]));
  const lock = () => lockRun(diskStore(folder), "up", vi.fn());
  await render("old");
  fill();
  await expect(render("new".repeat(9000))).rejects.toMatchObject(diskFullAt(join(folder, "main.tf")));
  await expect(lock()).rejects.toMatchObject(diskFullAt(join(folder, "run-lock.json")));
  await expect(withSecretFiles(folder, ["secret"], vi.fn())).rejects.toMatchObject(diskFullAt(folder));
  expect(readdirSync(folder).sort()).toEqual(["filler", "main.tf"]);
  expect(readFileSync(join(folder, "main.tf"), "utf8")).toBe(`${HEADER}\n# old\n`);
  free();
  await lock();
  await render("new");
  expect(readFileSync(join(folder, "main.tf"), "utf8")).toContain("new");
});

test.for([0, 8192, 40_960, 131_072])(
  "an apply with %i bytes to spare says that the disk is full",
  async (spare, context) => {
    const { folder, fill, inside } = await smallDisk(context);
    writeFileSync(join(folder, "main.tf"), MODULE);
    const env = async () => ({ HOME: "/nonexistent", PATH: process.env.PATH, TF_ENCRYPTION: ENCRYPTION });
    const tofu = new Tofu({ program: inside(await toolchain.find("tofu")), folder, env });
    await tofu.init();
    await tofu.plan();
    fill(spare);
    const error = await tofu.apply(() => undefined).catch((thrown) => thrown);
    expect(error).toMatchObject(diskFullAt(folder));
    expect(error.message).toMatch(/^The disk is full: [^{\n]*$/);
  },
);
