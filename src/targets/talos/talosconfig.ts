import { compileLeniently } from "../../checks/compile.js";
import type { Project } from "../../config/load.js";
import { openExisting } from "../../engine/target.js";
import type { WorldOptions } from "../../engine/world.js";
import { failure } from "../../errors.js";
import { TalosTarget } from "./target.js";

/** An administrator's configuration for talosctl, with a new certificate that is valid for a year. */
export async function talosconfig(project: Project, options: WorldOptions = {}): Promise<{ talosconfig: string }> {
  const { cluster } = compileLeniently(project);
  if (!("talos" in cluster))
    throw failure(
      "unsupported",
      `${cluster.name} does not run Talos`,
      "Run `keelson kubeconfig` for access to the cluster.",
    );
  return TalosTarget.with(project, cluster, options, async (target) => {
    await openExisting(target);
    return { talosconfig: await target.context.talosconfig() };
  });
}
