import type { ChartValues } from "../../config/schema/chart-values.js";
import { isOutlying, type NodePool } from "../model.js";
import { LABEL } from "../names.js";

/** A node affinity. One outlying zone cannot reach another, and each can lose its link to the Region. */
export const IN_THE_REGION: ChartValues = {
  requiredDuringSchedulingIgnoredDuringExecution: {
    nodeSelectorTerms: [{ matchExpressions: [{ key: LABEL.outlying, operator: "DoesNotExist" }] }],
  },
};

/** That affinity, in a cluster where it makes a difference. */
export function regionalAffinity(pools: readonly NodePool[]): ChartValues | undefined {
  return pools.some(isOutlying) ? IN_THE_REGION : undefined;
}
