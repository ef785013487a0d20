import type { Project } from "../../config/load.js";
import type { WorldOptions } from "../../engine/world.js";
import { KeelsonError } from "../../errors.js";
import { notUp } from "../aws/connect.js";
import { withAnySession } from "../index.js";
import { TalosSession } from "./context.js";

/** An administrator's configuration for talosctl, with a new certificate that lasts a year. */
export function talosconfig(project: Project, options: WorldOptions = {}): Promise<{ talosconfig: string }> {
  return withAnySession(project, options, async (session) => {
    if (!(session instanceof TalosSession))
      throw new KeelsonError(`${session.written.name} does not run Talos`, "`keelson kubeconfig` gives access to it.");
    await session.open();
    if (!session.record) throw notUp(session);
    return { talosconfig: await session.talosconfig() };
  });
}
