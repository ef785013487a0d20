import { METRICS_SERVER } from "../../../catalog/charts.js";
import { OPTIONAL_RELEASE } from "../release.js";
import { type Addon, upstreamRelease } from "./addon.js";

const name = OPTIONAL_RELEASE.metrics;

export const metrics: Addon = {
  releases(context) {
    const written = context.spec.metrics;
    if (!written) return [];
    return [
      upstreamRelease(context, METRICS_SERVER, written, {
        name,
        namespace: "kube-system",
        path: ["metrics"],
        values: {},
      }),
    ];
  },
  reasons: {},
};
