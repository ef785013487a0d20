import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { inSandbox, load, up } from "../../src/index.js";
import { Services } from "../../src/sandbox/services.js";
import { standInCharts } from "../support/charts.js";
import { needsEdges } from "../support/edges.js";
import { needsLab } from "../support/lab.js";
import { persistentCluster } from "../support/persistent.js";
import { edited, folderWith, ROOT, TALOS, WAVELENGTH } from "../support/project.js";
import { processesIn } from "../support/sandbox.js";
import { needsLibvirt } from "../support/talos.js";

// The release itself, built from the repository's history, starts each sandbox. This version then takes it over.
const release = folderWith();
const env = { KEELSON_CHART_DIR: standInCharts() };

beforeAll(async () => {
  await execa("git", ["archive", "ce345cc"], { cwd: ROOT, buffer: false }).pipe("tar", ["-x"], { cwd: release });
  symlinkSync(join(ROOT, "node_modules"), join(release, "node_modules"));
  await execa("npm", ["run", "build"], { cwd: release });
});

async function startedByTheRelease(text, ...flags) {
  const cluster = persistentCluster(text, { env });
  onTestFinished(cluster.remove, 240_000);
  const args = [join(release, "dist/keelson.cjs"), "up", "--sandbox", "--yes", ...flags];
  await execa(process.execPath, args, { cwd: cluster.cwd, env, stdin: "ignore" });
  return cluster;
}

async function expectUnchangedAndEnded({ succeed, cwd }) {
  expect(await succeed("up", "--yes")).toMatchObject({ changed: false });
  await succeed("down", "--yes");
  expect(processesIn(cwd)).toEqual([]);
}

test("Talos keeps its guests", async (context) => {
  needsLibvirt(context);
  const small = { "controlPlane.count": 1, "pools.workers.count": 1, linkerd: false };
  await expectUnchangedAndEnded(await startedByTheRelease(edited(small, TALOS)));
});

test("an edge switches over", async (context) => {
  needsEdges(context);
  const cluster = await startedByTheRelease(WAVELENGTH);
  const [{ holder }] = (await cluster.succeed("edge", "status")).edges;
  expect((await cluster.succeed("edge", "switchover")).edges[0].holder).toBe(holder === "a" ? "b" : "a");
  await expectUnchangedAndEnded(cluster);
});

test("nodes answer, and boot again from their disks once their lab has ended", async (context) => {
  needsLab(context);
  const text = edited({ "pools.batch": undefined, "pools.general.count": 1 });
  const cluster = await startedByTheRelease(text, "--nodes");
  await cluster.succeed("status");
  await new Services(cluster.folder, true).stop("lab");
  await cluster.succeed("up", "--yes");
  await cluster.succeed("status");
  await expectUnchangedAndEnded(cluster);
});

test("a program can still run `up` in the temporary sandbox of a preview", async () => {
  const project = await load(parse(edited({ linkerd: false })), { cwd: folderWith() });
  const { steps } = await inSandbox(project, "preview", {}, (world) => up(project, { world, timeoutSeconds: 60 }));
  expect(steps).toContainEqual(expect.objectContaining({ id: "api", status: "passed" }));
});
