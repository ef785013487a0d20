import { CLOUD_CONTROLLER, TERMINATION_HANDLER } from "../../catalog/charts.js";
import { API_PORT } from "../../catalog/kubernetes.js";
import { LABEL } from "../names.js";
import type { AwsAddonContext } from "./context.js";
import { pinnedVersion, remoteChart } from "./pins.js";
import { API_HOST, type Chart, RELEASE, type Release } from "./release.js";

export function chartOf(
  { lock, refresh }: AwsAddonContext,
  name: string,
  known: { repository: string; version: string },
): Chart {
  return remoteChart(lock, name, known.repository, name, (!refresh && pinnedVersion(lock, name)) || known.version);
}

function cloudControllerTag({ lock, refresh, version }: AwsAddonContext): string {
  const pinned = lock?.cloudController;
  if (!refresh && pinned?.startsWith(`v${version.series}.`)) return pinned;
  return `v${version.series}.${CLOUD_CONTROLLER.patches.get(version.minor) ?? 0}`;
}

/** Lets nodes take pods, and deletes the Node of an instance that is gone. */
export function cloudController(context: AwsAddonContext): Release {
  const name = RELEASE.cloudController;
  return {
    name,
    namespace: "kube-system",
    path: ["kubernetes", "distribution"],
    chart: chartOf(context, name, CLOUD_CONTROLLER),
    stage: "network",
    values: {
      image: { tag: cloudControllerTag(context) },
      args: [
        "--v=2",
        "--cloud-provider=aws",
        `--cluster-name=${context.spec.name}`,
        // Routes are Cilium's, and no Service gets a load balancer.
        "--controllers=cloud-node-controller,cloud-node-lifecycle-controller",
        "--configure-cloud-routes=false",
      ],
      // It runs before there is a pod network or a Service address, on nodes that are not Ready.
      hostNetworking: true,
      env: [
        { name: "KUBERNETES_SERVICE_HOST", value: API_HOST },
        { name: "KUBERNETES_SERVICE_PORT", value: String(API_PORT) },
      ],
      tolerations: [{ operator: "Exists" }],
    },
  };
}

/** Drains a Spot node at its notice. It reads only the machine's metadata, so it needs no IAM right. */
export function terminationHandler(context: AwsAddonContext): Release[] {
  const spot = context.pools.find(({ capacity }) => capacity === "spot");
  if (!spot) return [];
  const name = RELEASE.terminationHandler;
  const values = {
    daemonsetNodeSelector: { [LABEL.capacity]: "spot" },
    enableSpotInterruptionDraining: true,
    // Capacity rebalancing ends a node once its replacement runs, with no notice of its own.
    enableRebalanceDraining: true,
    emitKubernetesEvents: true,
  };
  const chart = chartOf(context, name, TERMINATION_HANDLER);
  return [{ name, namespace: "kube-system", path: [...spot.path, "capacity"], chart, values, stage: "network" }];
}
