import { compileLeniently } from "../../checks/compile.js";
import type { Project } from "../../config/load.js";
import type { Json } from "../../config/schema/chart-values.js";
import type { WorldOptions } from "../../engine/world.js";
import { KeelsonError } from "../../errors.js";
import { renderEmptyModule } from "../../render/render.js";
import { notUp } from "./connect.js";
import { AwsSession } from "./context.js";
import { Workspace } from "./infrastructure/workspace.js";

/** OpenTofu's outputs as of the last `up`, the user's own included. A sensitive one reads `(secret)`. */
export async function outputs(
  project: Project,
  options: WorldOptions = {},
): Promise<{ outputs: Record<string, Json> }> {
  const { cluster } = compileLeniently(project);
  if (cluster.distribution === "talos")
    throw new KeelsonError("Only a cluster on AWS has outputs", "`keelson status` shows the guests' addresses.");
  return AwsSession.with(project, cluster, options, async (session) => {
    // It shares OpenTofu's working folder with `up`.
    await session.lock("outputs");
    await session.open();
    if (!session.record) throw notUp(session);
    const { tofu } = await Workspace.prepare(session, cluster, renderEmptyModule(cluster));
    const all = Object.entries(await tofu.outputs());
    return {
      outputs: Object.fromEntries(all.map(([name, { value, sensitive }]) => [name, sensitive ? "(secret)" : value])),
    };
  });
}
