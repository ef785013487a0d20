/** The rules about the key `autoscaler`. */
import { CLUSTER_AUTOSCALER } from "../catalog/charts.js";
import { minorOf } from "../catalog/releases.js";
import { OPTIONAL_RELEASE, type Release, valueAt } from "../cluster/addons/release.js";
import type { AwsCluster } from "../cluster/model.js";
import type { Json } from "../config/schema/chart-values.js";
import { isMapping } from "../config/tree.js";
import type { Rule } from "./rule.js";

const releaseOf = ({ releases }: AwsCluster): Release | undefined =>
  releases.find(({ name, own }) => own && name === OPTIONAL_RELEASE.autoscaler);

const isFalse = (value: Json): boolean => String(value) === "false";
const FIGHTS = "so Keelson cannot pause it, and it may remove the new nodes of a roll";
const OTHER_LEASE = `The autoscaler would hold another Lease, ${FIGHTS}`;

/** A path in the user's values, which values there do harm, and the harm. */
const HARMFUL: readonly [path: string, isHarmful: (value: Json) => boolean, harm: string][] = [
  ["cloudProvider", (value) => value !== "aws", "The autoscaler would not look for Auto Scaling groups"],
  ["autoDiscovery.clusterName", (value) => !value, "The chart would install no autoscaler"],
  [
    "autoDiscovery.tags",
    () => true,
    "The autoscaler may miss this cluster's groups, or find some that it may not resize",
  ],
  [
    "autoscalingGroups",
    (value) => Array.isArray(value) && value.length > 0,
    "The autoscaler would keep to these bounds instead of the pools' own, and may resize no other group",
  ],
  ["extraArgs.leader-elect", isFalse, `The autoscaler would hold no Lease, ${FIGHTS}`],
  ["extraArgs.leader-elect-resource-name", (value) => value !== OPTIONAL_RELEASE.autoscaler, OTHER_LEASE],
  // The autoscaler accepts the flag leader-elect-resource-namespace, and ignores it.
  ["extraArgs.namespace", (value) => value !== "kube-system", OTHER_LEASE],
  ["extraEnv", (value) => !isMapping(value), "The autoscaler would lack the owner's id, and so find no group"],
  ["awsRegion", (value) => !value, "The autoscaler cannot read its Region from instance metadata"],
];

export const autoscalerRules: readonly Rule[] = [
  {
    id: "autoscaler/no-pool",
    severity: "warning",
    explanation:
      "The Cluster Autoscaler resizes only the pools whose `count` has a `max` above its `min`. It cannot resize a Spot Fleet.",
    *find({ cluster: { autoscaler, pools } }) {
      if (!autoscaler || pools.some(({ min, max }) => min < max)) return;
      yield {
        path: ["autoscaler"],
        message: "The autoscaler has nothing to resize, because every pool has a fixed count",
        hint: "Give a pool a count such as {min: 1, max: 5}, or remove `autoscaler`.",
        reads: [["pools"]],
      };
    },
  },
  {
    id: "autoscaler/image-version",
    severity: "warning",
    explanation:
      "The Cluster Autoscaler simulates the scheduler of its own minor version, and upstream tests it with that version only. For a minor that has no known image yet, Keelson takes the newest one.",
    *find({ cluster }) {
      const tag = String(valueAt(releaseOf(cluster)?.values, ["image", "tag"]));
      const { series, minor } = cluster.version;
      if (!/^v1\.\d+\./.test(tag) || minorOf(tag) === minor) return;
      const isOwn = tag === cluster.autoscaler?.image;
      const known = CLUSTER_AUTOSCALER.patches.has(minor);
      const own = known
        ? "Run `keelson up --update` to move to the image for this version."
        : `Once upstream has released one for ${series}, set autoscaler.values.image.tag, or upgrade Keelson and run \`keelson up --update\`.`;
      yield {
        path: isOwn ? ["autoscaler"] : ["autoscaler", "values", "image", "tag"],
        message: `The Cluster Autoscaler ${tag} is not made for Kubernetes ${series}, and may misjudge where pods fit`,
        hint: isOwn ? own : "Remove the value, so that the image follows the cluster's version.",
        reads: [["kubernetes", "version"]],
      };
    },
  },
  {
    id: "autoscaler/chart-version",
    severity: "error",
    allowable: true,
    explanation:
      "The chart's ClusterRole must let the autoscaler watch every kind that its version reads. With an older chart, the autoscaler starts and never scales.",
    *find({ cluster }) {
      const { chart, values } = releaseOf(cluster) ?? {};
      if (chart?.kind !== "remote" || valueAt(values, ["rbac", "additionalRules"])) return;
      const tag = String(valueAt(values, ["image", "tag"]));
      const oldest = CLUSTER_AUTOSCALER.oldestCharts.findLast(({ minor }) => minor <= minorOf(tag))?.chart;
      if (!oldest || chart.version.replace(/^v/, "").localeCompare(oldest, "en", { numeric: true }) >= 0) return;
      yield {
        path: ["autoscaler", "version"],
        message: `The chart ${chart.version} does not grant the permissions that the Cluster Autoscaler ${tag} needs`,
        hint: `Write ${oldest} or a later version.`,
        reads: [["kubernetes", "version"]],
      };
    },
  },
  {
    id: "autoscaler/values",
    severity: "warning",
    explanation:
      "Keelson's values tie the Cluster Autoscaler to this cluster's Auto Scaling groups, and Keelson pauses it during a roll through its leader election. Some of the chart's values undo that.",
    *find({ spec: { autoscaler } }) {
      if (typeof autoscaler !== "object") return;
      for (const [key, isHarmful, message] of HARMFUL) {
        const value = valueAt(autoscaler.values, key.split("."));
        if (value === undefined || !isHarmful(value)) continue;
        yield { path: ["autoscaler", "values", ...key.split(".")], message, hint: "Remove the value." };
      }
    },
  },
];
