import type { Project } from "../spec/load.js";
import { AwsSession } from "./aws-session.js";
import { compile } from "./compile.js";
import type { Plan } from "./events.js";
import { prepare } from "./steps/prepare.js";
import { prepareTalos } from "./talos/prepare.js";
import { TalosSession } from "./talos/session.js";
import type { WorldOptions } from "./world.js";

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
