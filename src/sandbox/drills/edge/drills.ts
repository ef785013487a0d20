import type { AwsCluster, Edge } from "../../../cluster/model.js";
import type { Trace } from "../../../engine/events.js";
import type { AwsFixture, Drill } from "../drill.js";
import { replan } from "../lifecycle.js";
import * as failures from "./failures.js";
import { EdgeHarness } from "./harness.js";
import { serveTraffic } from "./serving.js";
import { traceOf } from "./traffic.js";

const FAILURES: readonly (readonly [id: string, title: string, failure: failures.Failure])[] = [
  ["edge-machine-lost", "The master is lost", failures.loseMachine],
  ["edge-proxy-killed", "HAProxy is killed", failures.killProxy],
  ["edge-proxy-hung", "HAProxy hangs", failures.hangProxy],
  ["edge-watchdog-lost", "HAProxy is killed after the watchdog has died", failures.loseWatchdog],
  ["edge-claim", "Traffic follows the floating IP's assignment in EC2", failures.claimAddress],
  ["edge-partition", "The pair is partitioned, and reconnects", failures.partition],
  // The switchover is last, so that the floating IP ends up on the instance that OpenTofu did not assign it to.
  ["edge-switchover", "A planned switchover", failures.switchOver],
];

/** With --nodes the backend is a real pod, which serves only TCP. */
const canDrill = ({ sandbox }: AwsFixture, { ports }: Edge): boolean =>
  !sandbox.lab || ports.some(({ protocol }) => protocol === "tcp");

/** Lists the edge drills. Each drill runs on every edge that it applies to. */
export function edgeDrills({ edges }: AwsCluster): Drill[] {
  const pairs = edges.filter(({ sides }) => sides.length > 1);
  const drill = (
    id: string,
    title: string,
    on: readonly Edge[],
    run: (harness: EdgeHarness) => Promise<string | { outageMs: number; trace: Trace }>,
  ): Drill[] => {
    const made: Drill = {
      id,
      title,
      skipReason: (fixture) =>
        fixture.sandbox.world.withheld.edges ??
        (on.some((edge) => canDrill(fixture, edge)) ? undefined : "With --nodes, the drills need a TCP port"),
      async run(fixture, step) {
        const details: string[] = [];
        for (const { name } of on.filter((edge) => canDrill(fixture, edge))) {
          const result = await EdgeHarness.with(fixture, name, run);
          details.push(`${name}: ${typeof result === "string" ? result : `${result.outageMs} ms without an answer`}`);
          if (typeof result === "string") continue;
          step.figures.outageMs = Math.max(step.figures.outageMs ?? 0, result.outageMs);
          step.traces = { ...step.traces, [name]: result.trace };
        }
        step.detail = details.join("; ");
      },
    };
    return on.length > 0 ? [made] : [];
  };
  const replanned: Drill = {
    id: "edge-replan",
    title: "A plan after a failover is empty",
    run: replan,
    skipReason: ({ sandbox }) => sandbox.world.withheld.edges,
  };
  return [
    ...drill("edge-traffic", "The edges carry traffic", edges, serveTraffic),
    ...FAILURES.flatMap(([id, title, failure]) =>
      drill(id, title, pairs, async (harness) => {
        const probe = await failures.underTraffic(harness);
        const outageMs = await failure(harness, probe, await harness.settled());
        await probe.after(200);
        return { outageMs, trace: traceOf(probe.times, outageMs) };
      }),
    ),
    ...(pairs.length > 0 ? [replanned] : []),
  ];
}
