import { METRICS_SERVER } from "../../../catalog/charts.js";
import { LABEL } from "../../names.js";
import { regionalAffinity } from "../placement.js";
import { OPTIONAL_RELEASE } from "../release.js";
import { type Addon, upstreamRelease } from "./addon.js";

const name = OPTIONAL_RELEASE.metrics;

export const metrics: Addon = {
  releases(context) {
    const { spec, controlPlane, pools } = context;
    if (!spec.metrics) return [];
    const nodeAffinity = regionalAffinity(pools);
    return [
      upstreamRelease(context, METRICS_SERVER, spec.metrics, {
        name,
        namespace: "kube-system",
        path: ["metrics"],
        // metrics-server is ready once it has read a kubelet.
        readyAfter: controlPlane && [OPTIONAL_RELEASE.csrApprover],
        values: {
          affinity: nodeAffinity && { nodeAffinity },
          tolerations: controlPlane && [{ key: LABEL.controlPlane, operator: "Exists" }],
          podAnnotations: spec.autoscaler ? { "cluster-autoscaler.kubernetes.io/safe-to-evict": "true" } : undefined,
        },
      }),
    ];
  },
  reasons: {
    [name]: {
      affinity: "metrics-server must reach every kubelet, and Wavelength and Local Zones cannot reach each other.",
      tolerations: "metrics-server can run on the control plane, as CoreDNS can, when no pool takes it.",
      podAnnotations: "The autoscaler would otherwise never remove the node on which metrics-server runs.",
    },
  },
};
