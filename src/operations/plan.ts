import { compile } from "../checks/compile.js";
import type { Project } from "../config/load.js";
import type { Plan } from "../engine/events.js";
import type { WorldOptions } from "../engine/world.js";
import { AwsSession } from "../targets/aws/context.js";
import { prepare } from "../targets/aws/plan.js";
import { TalosSession } from "../targets/talos/context.js";
import { prepareTalos } from "../targets/talos/plan.js";

export interface PlanOptions extends WorldOptions {
  /** Moves the pins: the newest patches of the add-ons, and for new machines the newest image and boot scripts. */
  readonly update?: boolean;
}

/** What `up` would change, drift included. */
export async function plan(project: Project, options: PlanOptions = {}): Promise<Plan> {
  const { cluster, diagnostics } = compile(project);
  options.onEvent?.({ type: "warnings", diagnostics });
  if (cluster.distribution === "talos")
    return TalosSession.with(
      project,
      cluster,
      options,
      async (session) => (await prepareTalos(session, "plan", options)).plan,
    );
  return AwsSession.with(project, cluster, options, async (session) => {
    return (await prepare(session, "plan", options)).plan;
  });
}
