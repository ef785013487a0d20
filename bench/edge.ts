/** Measures the edge's performance targets, on the Wavelength example in a sandbox. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { parse } from "yaml";
import { compile } from "../src/checks/compile.js";
import type { AwsCluster } from "../src/cluster/model.js";
import { type ClusterFile, load, up } from "../src/index.js";
import { Sandbox } from "../src/sandbox/aws/sandbox.js";
import * as failures from "../src/sandbox/drills/edge/failures.js";
import { EdgeHarness } from "../src/sandbox/drills/edge/harness.js";
import { benchEndpoints, benchUnderLoad } from "./edge-load.js";
import { quantile, report } from "./report.js";
import { STOCK_FAULTS, stockOutage } from "./stock.js";

const ROUNDS = 5;
const SATURATION_SECONDS = 60;

async function median(measure: () => Promise<number>): Promise<number> {
  const values: number[] = [];
  while (values.length < ROUNDS) values.push(await measure());
  return quantile(values, 0.5);
}

export async function benchEdge(): Promise<void> {
  if (process.geteuid?.() !== 0)
    throw new Error("The edge benchmark needs root, to run keepalived's stock health check. Run it with sudo.");
  const example = parse(readFileSync("examples/wavelength-eks.yaml", "utf8")) as ClusterFile & {
    edges: { casablanca: { ports: string[] } };
  };
  example.edges.casablanca.ports.push("10000-10499");
  const project = await load({ ...example, linkerd: false });
  const cluster = compile(project).cluster as AwsCluster;
  const sandbox = await Sandbox.temporary({});
  try {
    const options = { world: sandbox.world, timeoutSeconds: 240 };
    await sandbox.prepare(cluster);
    await up(project, options);
    const onEdge = (work: (harness: EdgeHarness) => Promise<void>) =>
      EdgeHarness.with({ project, cluster, sandbox, options }, "casablanca", work);
    for (const work of [benchFailures, benchSaturation, benchUnderLoad, benchEndpoints]) await onEdge(work);
  } finally {
    await sandbox.close();
  }
}

async function benchFailures(harness: EdgeHarness): Promise<void> {
  const probe = await failures.underTraffic(harness);
  const ours = (failure: failures.Failure): Promise<number> =>
    median(async () => {
      const pair = await harness.settled();
      await harness.answered(probe);
      return failure(harness, probe, pair);
    });
  const compared = [
    ["machine lost", failures.loseMachine, STOCK_FAULTS.lost, 10],
    ["HAProxy killed", failures.killProxy, STOCK_FAULTS.killed, 50],
    ["planned switchover", failures.switchOver, STOCK_FAULTS.switchover, 20],
  ] as const;
  for (const [what, failure, fault, target] of compared) {
    const [own, stock] = [await ours(failure), await median(() => stockOutage(fault))];
    report(
      `${what}, stock outage / Keelson's`,
      stock / own,
      "at least",
      target,
      `${stock.toFixed(0)} ms and ${own} ms`,
    );
  }
  report("HAProxy hung, outage in ms", await ours(failures.hangProxy), "at most", 500, "stock never fails over");
}

async function benchSaturation(harness: EdgeHarness): Promise<void> {
  const probe = await failures.underTraffic(harness);
  const before = await harness.claims();
  const burners = Array.from({ length: 4 * availableParallelism() }, () =>
    once(spawn("timeout", [String(SATURATION_SECONDS), "sh", "-c", "while :; do :; done"]), "exit"),
  );
  await Promise.all(burners);
  const detail = `${burners.length} busy loops; longest gap ${(await probe.read()).outageMs.toFixed(0)} ms`;
  report(
    `failovers in ${SATURATION_SECONDS} s of CPU saturation`,
    (await harness.claims()) - before,
    "at most",
    0,
    detail,
  );
}
