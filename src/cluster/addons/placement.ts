import type { ChartValues } from "../../config/schema/chart-values.js";
import { isInWavelengthOrLocalZone, type NodePool } from "../model.js";
import { LABEL } from "../names.js";

/**
 * A node affinity for Availability Zones. Wavelength and Local Zones cannot reach each other, and each can lose its
 * link to the Region.
 */
export const IN_THE_REGION: ChartValues = {
  requiredDuringSchedulingIgnoredDuringExecution: {
    nodeSelectorTerms: [{ matchExpressions: [{ key: LABEL.outlying, operator: "DoesNotExist" }] }],
  },
};

/** `IN_THE_REGION` if the cluster has a pool in a Wavelength or Local Zone, and otherwise nothing. */
export function regionalAffinity(pools: readonly NodePool[]): ChartValues | undefined {
  return pools.some(isInWavelengthOrLocalZone) ? IN_THE_REGION : undefined;
}
