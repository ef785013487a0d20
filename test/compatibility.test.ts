import { readFileSync } from "node:fs";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { expect, test } from "vitest";
import { pinsOf } from "../src/cluster/resolve.js";
import { load } from "../src/index.js";
import { AwsSession } from "../src/operations/aws-session.js";
import { identityOf } from "../src/operations/backups/shelf.js";
import { compile } from "../src/operations/compile.js";
import { bootDigests } from "../src/operations/steps/weigh-plan.js";
import { Workspace } from "../src/operations/workspace.js";
import { renderModule } from "../src/render/render.js";
import { formatLock } from "../src/spec/lock.js";
import { decryptFile, snapshotIn, verify } from "../src/state/backup.js";
import { folderWith, ROOT } from "./support/project.js";
import { sandboxForFile } from "./support/sandbox.js";

// What an `up` in a sandbox stored. Never rewrite these files: add a folder for a new format.
test.for(["format-1"])("what was stored in %s opens whole, and describes the same cluster", async (format) => {
  const stored = join(ROOT, "test/fixtures", format, "kubeadm");
  const read = (name) => readFileSync(join(stored, name));
  const project = await load("cluster.yaml", { cwd: stored });
  const { cluster } = compile(project);
  expect(formatLock(pinsOf(cluster, project.lock.serial))).toBe(read("cluster.lock").toString());

  const folder = folderWith({
    "spot-lab/record.age": read("record.age"),
    "spot-lab/tofu.tfstate": read("tofu.tfstate"),
  });
  const world = {
    ...(await sandboxForFile()).world,
    folder,
    passphrase: async () => read("passphrase").toString().trim(),
  };
  await AwsSession.with(project, cluster, { world }, async (session) => {
    await session.open();
    expect(session.record).toMatchObject({ lock: read("cluster.lock").toString(), bootDigests: bootDigests(cluster) });
    expect([session.record.mesh.anchor.key, session.record.hubbleCa.key]).toEqual(
      Array(2).fill(expect.stringContaining("PRIVATE KEY")),
    );

    const module = renderModule(cluster);
    const held = await (await Workspace.prepare(session, cluster, module)).tofu.managed();
    const declared = Array.from(
      [...module.values()].join().matchAll(/^resource "(\w+)" "(\w+)"/gm),
      ([, type, name]) => `${type}.${name}`,
    );
    expect(held.size).toBe(62);
    expect(declared).toEqual(expect.arrayContaining([...held.keys()]));
  });
});

// A booted control plane took it. Its snapshot is cut to the first page, where etcd's database has its magic number.
test.for(["format-1"])("a backup in %s opens, and fits its cluster", async (format) => {
  const cwd = join(ROOT, "test/fixtures", format, "kubeadm");
  const open = () => decryptFile(join(cwd, "backup.age"), readFileSync(join(cwd, "passphrase"), "utf8").trim());
  expect(await verify(open(), "backup.age")).toMatchObject({
    ...identityOf(compile(await load("cluster.yaml", { cwd })).cluster),
    keys: { "ca.key": expect.any(String), "encryption.yaml": expect.any(String) },
  });
  const snapshot = await buffer(snapshotIn(open()));
  expect([snapshot.length, snapshot.readUInt32LE(16)]).toEqual([4096, 0xed0cdaed]);
});
