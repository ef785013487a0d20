import type { AwsCluster } from "../../../cluster/model.js";
import type { RunOptions } from "../../../engine/events.js";
import type { KeelsonError } from "../../../errors.js";
import { awaitOtherLabs } from "../shared/lock/lock.js";
import { clusterSkipReason, hostSkipReason, sizeSkipReason } from "./requirements.js";

/**
 * Returns the reason why this cluster cannot boot on this host, if there is one. Pass `booted`, the number of running
 * machines, if the sandbox already has its lab. Otherwise free memory is measured only after other labs have stopped.
 */
export async function bootSkipReason(
  cluster: AwsCluster,
  options: RunOptions,
  booted?: number,
): Promise<KeelsonError | undefined> {
  const skipReason = hostSkipReason() ?? clusterSkipReason(cluster);
  if (skipReason) return skipReason;
  if (booted === undefined) await awaitOtherLabs(options);
  return sizeSkipReason(cluster, booted);
}
