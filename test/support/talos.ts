import { onTestFinished } from "vitest";
import { parse } from "yaml";
import { compile } from "../../src/checks/compile.js";
import { load } from "../../src/index.js";
import { libvirtSkipReason } from "../../src/sandbox/talos/libvirtd.js";
import { TalosSandbox } from "../../src/sandbox/talos/sandbox.js";
import { TalosTarget } from "../../src/targets/talos/target.js";
import { Charts } from "../../src/tools/charts.js";
import { standInCharts } from "./charts.js";
import { toolchain } from "./programs.js";
import { edited, folderWith, TALOS } from "./project.js";

// No Talos image can be had, so a stand-in answers for the nodes. libvirtd, talosctl and the API server are real.
const SMALL = { linkerd: undefined, "cilium.hubble": undefined, "pools.workers.count": 1 };
export const project = (changes = {}) => load(parse(edited({ ...SMALL, ...changes }, TALOS)), { cwd: folderWith() });

export function needsLibvirt(context) {
  const skipReason = libvirtSkipReason();
  if (skipReason && process.env.CI) throw new Error(skipReason);
  if (skipReason) context.skip(skipReason);
}

export async function start(options, charts = standInCharts(), changes = {}) {
  const sandbox = await TalosSandbox.create(options);
  onTestFinished(() => sandbox.close());
  const first = await project(changes);
  await sandbox.prepare(compile(first).cluster);
  const world = { ...sandbox.world, charts: new Charts({ ...process.env, KEELSON_CHART_DIR: charts }, toolchain) };
  let seen = 0;
  const told = async () => {
    const calls = (await sandbox.nodes.calls()).slice(seen);
    seen += calls.length;
    return calls;
  };
  const api = () =>
    TalosTarget.with(first, compile(first).cluster, { world }, ({ session, context }) =>
      session.open().then(() => context.readyApi()),
    );
  return { sandbox, told, api, options: { world, timeoutSeconds: 120 } };
}
