import { CLUSTER_AUTOSCALER } from "../../../catalog/charts.js";
import { OPTIONAL_RELEASE } from "../release.js";
import { type Addon, upstreamRelease } from "./addon.js";

const name = OPTIONAL_RELEASE.autoscaler;

export const autoscaler: Addon = {
  releases(context) {
    const written = context.spec.autoscaler;
    if (!written) return [];
    return [
      upstreamRelease(context, CLUSTER_AUTOSCALER, written, {
        name,
        namespace: "kube-system",
        path: ["autoscaler"],
        role: { name: "autoscaler", serviceAccount: name },
        values: {},
      }),
    ];
  },
  reasons: {},
};
