import { NVIDIA_DEVICE_PLUGIN } from "../../../catalog/charts.js";
import { hasNvidiaGpu } from "../../../catalog/instance-types.js";
import type { ChartValues } from "../../../config/schema/chart-values.js";
import type { Pool } from "../../model.js";
import { LABEL } from "../../names.js";
import { isAwsContext } from "../context.js";
import { OPTIONAL_RELEASE } from "../release.js";
import { type Addon, upstreamRelease } from "./addon.js";

const name = OPTIONAL_RELEASE.devicePlugin;

/** The plugin fails on a node without a GPU, which a pool of mixed instance types may have. */
function nodesOf(pool: Pool): ChartValues {
  const plain = pool.instanceTypes.filter((type) => !hasNvidiaGpu(type));
  return {
    matchExpressions: [
      { key: LABEL.pool, operator: "In", values: [pool.name] },
      ...(plain.length > 0 ? [{ key: "node.kubernetes.io/instance-type", operator: "NotIn", values: plain }] : []),
    ],
  };
}

export const devicePlugin: Addon = {
  releases(context) {
    const pools = isAwsContext(context) ? context.pools.filter((pool) => pool.devicePlugin) : [];
    const [first] = pools;
    if (!first) return [];
    const written = context.spec.devicePlugin;
    const release = upstreamRelease(context, NVIDIA_DEVICE_PLUGIN, written || true, {
      name,
      namespace: "kube-system",
      path: written ? ["devicePlugin"] : [...first.path, "instanceTypes"],
      values: {
        affinity: {
          nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: pools.map(nodesOf) } },
        },
        tolerations: [{ operator: "Exists" }],
      },
    });
    // This stage comes before the roll, so that a new pool offers its GPUs by the time an old one is drained.
    return [{ ...release, stage: "network" }];
  },
  reasons: {
    [name]: {
      affinity: "The plugin runs on the GPU pools whose nodes have a driver, and needs no node-feature-discovery.",
      tolerations: "The plugin must run on every node of those pools, whatever its taints.",
    },
  },
};
