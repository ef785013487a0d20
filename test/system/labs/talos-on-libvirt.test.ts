import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { down, plan } from "../../../src/index.js";
import { TalosSandbox } from "../../../src/sandbox/talos/sandbox.js";
import { standInCharts } from "../../support/charts.js";
import { keelsonJson } from "../../support/programs.js";
import { ROOT } from "../../support/project.js";
import { openSample } from "../../support/samples.js";
import { needsLibvirt } from "../../support/talos.js";

test("the example passes every drill of a rehearsal", async (context) => {
  needsLibvirt(context);
  const { steps, standIns, exitCode } = await keelsonJson(["rehearse", "examples/talos-libvirt.yaml", "--strict"], {
    cwd: ROOT,
    env: { KEELSON_CHART_DIR: standInCharts() },
  });
  expect(steps.filter(({ status }) => status !== "passed")).toMatchObject([{ id: "nodes", status: "skipped" }]);
  expect([exitCode, standIns[0]]).toEqual([0, expect.stringMatching(/^No Talos node has been booted/)]);
});

/** A private libvirtd with what the release's sample left on its host. */
async function sampleHost(context) {
  needsLibvirt(context);
  const sample = await openSample("format-1/talos");
  const sandbox = await TalosSandbox.create({});
  onTestFinished(() => sandbox.close());
  await sandbox.prepare(sample.cluster);
  const virsh = (...args) => sandbox.libvirtd.virsh(args);
  const definitions = (kind) =>
    readdirSync(join(sample.stored, "libvirt"))
      .filter((file) => file.startsWith(`${kind}.`))
      .map((file) => [join(sample.stored, "libvirt", file), file.slice(kind.length + 1, -".xml".length)]);
  const [[poolFile, pool]] = definitions("pool");
  await virsh("pool-define", poolFile);
  await virsh("pool-start", "--build", pool);
  await virsh("pool-autostart", pool);
  // The image comes first, because it backs the others.
  for (const [file] of definitions("volume").sort(([a], [b]) => b.includes(".image-") - a.includes(".image-")))
    await virsh("vol-create", pool, file);
  for (const [kind, prefix] of [
    ["network", "net-"],
    ["domain", ""],
  ]) {
    for (const [file, name] of definitions(kind)) {
      await virsh(`${prefix}define`, file);
      for (const verb of ["autostart", "start"]) await virsh(prefix + verb, name);
    }
  }
  return { file: await sample.project(), options: { world: sample.within(sandbox.world) }, virsh, definitions };
}

test("on the host that the release's sample left, a plan changes no network, volume or domain", async (context) => {
  const { file, options } = await sampleHost(context);
  expect((await plan(file, options)).changes).toEqual([]);
});

test("`down` marks the loss of etcd, looks for leftovers, and never deletes what no state owns", async (context) => {
  const { file, options, virsh, definitions } = await sampleHost(context);
  const { changes, steps } = await down(file, options);
  expect(changes).toContainEqual(expect.objectContaining({ action: "delete", loses: expect.stringContaining("etcd") }));
  expect(steps).toContainEqual(expect.objectContaining({ id: "leftovers", status: "passed" }));

  const [[network, name]] = definitions("network");
  await virsh("net-define", network);
  await expect(down(file, options)).rejects.toMatchObject({
    code: "leftovers",
    message: expect.stringContaining(`network.${name}`),
  });
});
