import type { AwsCluster } from "../../cluster/model.js";
import { UNSERVED_OBJECTS } from "../manifests.js";
import { loseBootstrapNode } from "./control-plane.js";
import type { BaseStage, Drill, Stage } from "./drill.js";
import { edgeDrills } from "./edge/drills.js";
import { failStep } from "./failing-step.js";
import {
  bringUp,
  findByTags,
  replan,
  requireHealthy,
  requireNoEgress,
  requireNothingLeft,
  takeDown,
} from "./lifecycle.js";
import { inspectNodes } from "./nodes.js";
import { bootBare, joinLate } from "./workers.js";

const skipReason = ({ sandbox }: Stage): string | undefined => sandbox.world.withheld.nodes;
const hasWorkers = ({ pools }: AwsCluster): boolean => pools.some(({ min }) => min > 0);

export const UP: Drill<BaseStage> = { id: "up", title: "Bring the cluster up", run: bringUp };
export const REPLAN: Drill<BaseStage> = { id: "replan", title: "A second plan is empty", run: replan };
export const DOWN: Drill<BaseStage> = { id: "down", title: "Take the cluster down", run: takeDown };

export const API: Drill<BaseStage> = {
  id: "api",
  title: "The API answers its administrator",
  run: (stage, step) => requireHealthy(stage, "api", step),
  skipReason: ({ options }) => options.world?.withheld.api,
};

/** Is listed only when `up` has left objects out, so that the report names them, and `--strict` fails. */
export const UNSERVED: Drill<BaseStage> = {
  ...UNSERVED_OBJECTS,
  skipReason: ({ upSteps }) => upSteps.find(({ id }) => id === UNSERVED_OBJECTS.id)?.detail,
};

export const CHARTS: Drill<BaseStage> = {
  id: "charts",
  title: "Every release is deployed",
  run: (stage, step) => requireHealthy(stage, "charts", step),
  skipReason: ({ upSteps }) => {
    const skipped = upSteps.filter(({ id, status }) => ["network", "charts"].includes(id) && status === "skipped");
    return [...new Set(skipped.map(({ detail }) => detail))].join("\n") || undefined;
  },
};

/** Listed also when nobody asked for machines, so that the report shows what was left out. */
export const NODES: Drill = { id: "nodes", title: "Nodes join and run pods", run: inspectNodes, skipReason };

const ON_MACHINES: readonly Drill[] = [
  { id: "late-join", title: "A replacement joins after the token has expired", run: joinLate, applies: hasWorkers },
  { id: "bare-image", title: "A worker installs its packages", run: bootBare, applies: hasWorkers },
  { id: "post-boot-failure", title: "A failing step fails `up`", run: failStep },
  {
    id: "control-plane-lost",
    title: "The first control plane is lost and replaced",
    run: loseBootstrapNode,
    applies: ({ controlPlane }: AwsCluster) => (controlPlane?.members.length ?? 0) >= 3,
  },
].map((drill) => ({ ...drill, skipReason }));

/** A rehearsal's drills, in order. Without a cluster, those that every one has. */
export function drillsFor(cluster: AwsCluster | undefined, nodes: boolean): Drill[] {
  return [
    UP,
    REPLAN,
    { id: "tags", title: "Everything can be found by its tags", run: findByTags },
    API,
    CHARTS,
    UNSERVED,
    NODES,
    ...(cluster ? edgeDrills(cluster) : []),
    ...ON_MACHINES.filter(({ applies }) => nodes && (!applies || (cluster && applies(cluster)))),
    DOWN,
    { id: "leftovers", title: "Nothing is left", run: requireNothingLeft },
    { id: "egress", title: "OpenTofu spoke only to the emulator", run: requireNoEgress },
  ];
}
