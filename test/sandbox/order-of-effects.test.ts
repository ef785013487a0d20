import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { compile } from "../../src/checks/compile.js";
import { backup, down, restore, up } from "../../src/index.js";
import { Charts } from "../../src/tools/charts.js";
import { standInCharts } from "../support/charts.js";
import { toolchain } from "../support/programs.js";
import { edited, projectOf } from "../support/project.js";
import { sandboxForTest } from "../support/sandbox.js";
import { project, start } from "../support/talos.js";

/** Writes down each step, the plan and the question, and under each the stored files that changed and the node calls. */
function recorder(world, name, callLog = "") {
  const files = {
    "lock file": world.lockFile,
    record: join(world.folder, name, "record.age"),
    "OpenTofu state": join(world.folder, name, "tofu.tfstate"),
  };
  const read = (path) => (existsSync(path) ? readFileSync(path, "latin1") : "");
  const seen = Object.fromEntries(Object.keys(files).map((file) => [file, ""]));
  const lines = [];
  let calls = 0;
  const note = (line) => {
    const all = read(callLog).split("\n").filter(Boolean);
    lines.push(...all.slice(calls).map((call) => `    talosctl ${call}`));
    calls = all.length;
    for (const [file, path] of Object.entries(files)) {
      if (read(path) !== seen[file]) lines.push(`    ${read(path) ? "writes" : "deletes"} the ${file}`);
      seen[file] = read(path);
    }
    if (line) lines.push(line);
  };
  const options = {
    world,
    confirm: () => note("  asks") ?? true,
    onEvent(event) {
      if (event.type === "plan") note("  shows the plan");
      if (event.type === "step-started") note(`  step ${event.id}`);
      if (event.type === "step-ended" && event.result.status === "skipped") note(`  skipped ${event.result.id}`);
    },
  };
  return {
    record: (title, operation) => note(title) ?? operation(options),
    text: () => note() ?? `${lines.join("\n")}\n`,
  };
}

test("kubeadm's steps and side effects come in the recorded order", async () => {
  const small = { "pools.batch": undefined, "pools.general.count": 1, "kubernetes.version": "1.33" };
  const first = await projectOf(edited(small));
  const second = await projectOf(edited({ ...small, "kubernetes.version": "1.34" }));
  const sandbox = await sandboxForTest();
  await sandbox.prepare(compile(first).cluster);
  const charts = new Charts({ ...process.env, KEELSON_CHART_DIR: standInCharts() }, toolchain);
  const { record, text } = recorder({ ...sandbox.world, charts }, "spot-lab");
  await record("up", (options) => up(first, options));
  await record("up with a newer Kubernetes", (options) => up(second, options));
  await record("down", (options) => down(second, options));
  await expect(text()).toMatchFileSnapshot("../golden/order/kubeadm.txt");
});

test("Talos' steps and side effects come in the recorded order", async () => {
  const { sandbox, options: own } = await start({ noGuests: "Not wanted" });
  const first = await project({ "controlPlane.count": 1, "talos.version": "1.12.5" });
  const second = await project({ "controlPlane.count": 1, "talos.version": "1.12.6" });
  const { record, text } = recorder(own.world, "homelab", join(sandbox.folder, "talos-calls.log"));
  await record("up", (options) => up(first, options));
  await record("up with a newer Talos", (options) => up(second, options));
  await record("backup", (options) => backup(second, options));
  await record("restore", (options) => restore(second, { ...options, allowDataLoss: true }));
  await record("down", (options) => down(second, options));
  await expect(text()).toMatchFileSnapshot("../golden/order/talos.txt");
});
