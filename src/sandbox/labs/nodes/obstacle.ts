import type { AwsCluster } from "../../../cluster/model.js";
import type { RunOptions } from "../../../engine/events.js";
import type { KeelsonError } from "../../../errors.js";
import { awaitOtherLabs } from "../shared/lock/lock.js";
import { clusterObstacle, hostObstacle, sizeObstacle } from "../shared/requirements.js";

/**
 * Why this cluster cannot be booted here, if it cannot. `booted` is given when the sandbox has its lab already. Otherwise
 * another lab may hold the memory, so that is measured only once no other runs.
 */
export async function bootObstacle(
  cluster: AwsCluster,
  options: RunOptions,
  booted?: number,
): Promise<KeelsonError | undefined> {
  const obstacle = hostObstacle() ?? clusterObstacle(cluster);
  if (obstacle) return obstacle;
  if (booted === undefined) await awaitOtherLabs(options);
  return sizeObstacle(cluster, booted);
}
