import type { AwsCluster, Edge } from "../../../cluster/model.js";
import type { Trace } from "../../../engine/events.js";
import type { Drill, Stage } from "../drill.js";
import { replan } from "../lifecycle.js";
import * as failures from "./failures.js";
import { serveTraffic } from "./serving.js";
import { traceOf } from "./traffic.js";
import { Trial } from "./trial.js";

const FAILURES: readonly (readonly [id: string, title: string, failure: failures.Failure])[] = [
  ["edge-machine-lost", "The master is lost", failures.loseMachine],
  ["edge-proxy-killed", "HAProxy is killed", failures.killProxy],
  ["edge-proxy-hung", "HAProxy hangs", failures.hangProxy],
  ["edge-watchdog-lost", "HAProxy is killed after the watchdog has died", failures.loseWatchdog],
  ["edge-claim", "Traffic follows the address's owner in EC2", failures.claimAddress],
  ["edge-partition", "The two lose each other, and meet again", failures.partition],
  // Last, so that it leaves the address on the machine that OpenTofu did not give it to.
  ["edge-switchover", "A planned switchover", failures.switchOver],
];

/** Real pods serve only TCP here. */
const canDrill = ({ sandbox }: Stage, { ports }: Edge): boolean =>
  !sandbox.lab || ports.some(({ protocol }) => protocol === "tcp");

/** Each runs on every edge that it applies to. */
export function edgeDrills({ edges }: AwsCluster): Drill[] {
  const pairs = edges.filter(({ sides }) => sides.length > 1);
  const drill = (
    id: string,
    title: string,
    on: readonly Edge[],
    run: (trial: Trial) => Promise<string | { outageMs: number; trace: Trace }>,
  ): Drill[] => {
    const made: Drill = {
      id,
      title,
      skipReason: (stage) =>
        stage.sandbox.world.withheld.edges ??
        (on.some((edge) => canDrill(stage, edge)) ? undefined : "With --nodes, the drills need a TCP port"),
      async run(stage, step) {
        const details: string[] = [];
        for (const { name } of on.filter((edge) => canDrill(stage, edge))) {
          const result = await Trial.with(stage, name, run);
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
      drill(id, title, pairs, async (trial) => {
        const probe = await failures.underTraffic(trial);
        const outageMs = await failure(trial, probe, await trial.settled());
        await probe.after(200);
        return { outageMs, trace: traceOf(probe.times, outageMs) };
      }),
    ),
    ...(pairs.length > 0 ? [replanned] : []),
  ];
}
