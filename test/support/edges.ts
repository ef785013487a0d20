import { compile } from "../../src/checks/compile.js";
import { EdgeHarness } from "../../src/sandbox/drills/edge/harness.js";
import { edgeSkipReason } from "../../src/sandbox/labs/edges/client.js";

/** Skips a test on a machine that cannot run edges. In CI that is a failure. */
export function needsEdges(context) {
  const skipReason = edgeSkipReason();
  if (skipReason && process.env.CI) throw new Error(skipReason);
  if (skipReason) context.skip(skipReason);
}

/** Runs `work` on the Wavelength example's edge in a persistent cluster, once that edge is healthy. */
export async function onEdgeOf(cluster, work) {
  const [project, sandbox] = [await cluster.project(), await cluster.sandbox()];
  const options = { world: sandbox.world, timeoutSeconds: 240 };
  return EdgeHarness.with({ project, sandbox, options, cluster: compile(project).cluster }, "casablanca", work);
}
