import { edgeObstacle } from "../../src/sandbox/edge-ground.js";

/** Skips a test on a machine that cannot run edges. In CI that is a failure. */
export function needsEdges(context) {
  const obstacle = edgeObstacle();
  if (obstacle && process.env.CI) throw new Error(obstacle);
  if (obstacle) context.skip(obstacle);
}
