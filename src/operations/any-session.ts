import type { Project } from "../spec/load.js";
import { AwsSession } from "./aws-session.js";
import { compileLeniently } from "./compile.js";
import { TalosSession } from "./talos/session.js";
import type { WorldOptions } from "./world.js";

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
