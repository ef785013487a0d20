import { valueAt } from "../../cluster/addons/release.js";
import type { ChartValues } from "../../config/schema/chart-values.js";
import type { ContentRule } from "../content.js";
import type { Demand } from "./demand.js";
import { fitsOf } from "./fits.js";
import { runsProgram } from "./programs.js";

export const autoscalerRule: ContentRule = {
  id: "pool/no-autoscaler",
  severity: "warning",
  explanation:
    "A `{min, max}` pool starts at its minimum, and only the Cluster Autoscaler or a scaling policy changes its size. Karpenter launches instances of its own, and does not resize pools.",
  *find(subject) {
    const { cluster, offer } = subject;
    if (cluster.distribution === "talos") return;
    const pools = cluster.pools.filter(({ min, max, manager }) => min < max && manager === "auto-scaling");
    if (pools.length === 0 || runsProgram(subject, /cluster-?autoscaler|escalator/)) return;
    if (cluster.aws.extraTofu.some(({ text }) => /aws_autoscaling_(policy|schedule)/.test(text))) return;
    for (const { name, path, min, max } of pools)
      yield {
        path: [...path, "count"],
        message: `The pool ${name} stays at its minimum of ${min} and never grows to ${max}, because no autoscaler is installed`,
        hint: `Write \`autoscaler: true\`, or give the pool a fixed count. ${offer.mayExistElsewhere("the autoscaler")}`,
        reads: [["autoscaler"], ["charts"], ["manifests"], ["aws", "extraTofu"]],
      };
  },
};

export const zonalVolumeRule: ContentRule = {
  id: "autoscaler/zonal-volumes",
  severity: "warning",
  explanation:
    "An EBS volume stays in its zone, and an Auto Scaling group chooses the zone of a new node by itself. The Cluster Autoscaler therefore cannot give a pod a node beside its volume in a pool that spans several zones.",
  *find(subject) {
    const { cluster } = subject;
    if (cluster.distribution === "talos" || !cluster.autoscaler || !cluster.storage) return;
    const hasVolume = ({ workload }: Demand): boolean =>
      Boolean(
        workload?.pod.volumes?.some(({ persistentVolumeClaim }) => persistentVolumeClaim) ||
          valueAt(workload?.placed.object as ChartValues, ["spec", "volumeClaimTemplates", 0]),
      );
    const reported = new Set<string>();
    for (const [demand, { fitting }] of fitsOf(subject)) {
      if (!hasVolume(demand)) continue;
      const pools = cluster.pools.filter(({ name }) => fitting.some(({ group }) => group.path[1] === name));
      const isCovered = (zone: string): boolean =>
        pools.some(({ zones, min }) => zones.includes(zone) && (zones.length === 1 || min >= zones.length));
      for (const { name, path, min, max, zones } of pools) {
        if (min === max || zones.every(isCovered) || reported.has(name)) continue;
        reported.add(name);
        yield {
          path: [...path, "count"],
          message: `The pool ${name} may shrink to no node in the zone of a volume of ${demand.title}, and the autoscaler cannot choose the zone of a new one`,
          hint: `Make one pool for each zone with \`zones\`, or raise the minimum to ${zones.length}.`,
          reads: [["pools"]],
        };
      }
    }
  },
};
