import { LOAD_BALANCER_CONTROLLER } from "../../../catalog/charts.js";
import { OPTIONAL_RELEASE } from "../release.js";
import { type Addon, upstreamRelease } from "./addon.js";

const name = OPTIONAL_RELEASE.loadBalancers;

export const loadBalancers: Addon = {
  releases(context) {
    const written = context.spec.loadBalancers;
    if (!written) return [];
    return [
      upstreamRelease(context, LOAD_BALANCER_CONTROLLER, written, {
        name,
        namespace: "kube-system",
        path: ["loadBalancers"],
        role: { name: "load-balancers", serviceAccount: name },
        values: {},
      }),
    ];
  },
  reasons: {},
};
