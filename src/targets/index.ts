import { compileLeniently } from "../checks/compile.js";
import type { Project } from "../config/load.js";
import type { WorldOptions } from "../engine/world.js";
import { AwsSession } from "./aws/context.js";
import { TalosSession } from "./talos/context.js";

/** For looking at a cluster of any distribution, which a mistake in its file must not prevent. */
export async function withAnySession<T>(
  project: Project,
  options: WorldOptions,
  work: (session: AwsSession | TalosSession) => Promise<T>,
): Promise<T> {
  const { cluster } = compileLeniently(project);
  return cluster.distribution === "talos"
    ? TalosSession.with(project, cluster, options, work)
    : AwsSession.with(project, cluster, options, work);
}
