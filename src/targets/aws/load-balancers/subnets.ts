import type { Phase } from "../../../engine/phase.js";
import type { AwsPlan } from "../plan.js";

/** A load balancer leaves a subnet only once its Service lists others, so this comes after the charts and manifests. */
export function deleteVacatedSubnets({ stages, balancers: { heldSubnets } }: AwsPlan): Phase | undefined {
  if (heldSubnets.length === 0) return undefined;
  return {
    id: "subnets",
    title: "Delete the subnets that the load balancers leave",
    changes: [],
    run: () => stages.release(...heldSubnets),
  };
}
