import type { Project } from "../config/load.js";
import { type ExecuteOptions, type Execution, execute } from "../engine/execute.js";
import type { SessionOptions } from "../engine/session.js";
import type { PlanOptions } from "./plan.js";
import { propose, withCheckedTarget } from "./propose.js";

export interface UpOptions extends PlanOptions, ExecuteOptions, SessionOptions {}

export interface UpResult extends Execution {}

/** Makes the cluster match its file. It is always safe to run again: after an edit, a failure or a kill. */
export async function up(project: Project, options: UpOptions = {}): Promise<UpResult> {
  return withCheckedTarget(project, options, async (target) =>
    execute(target, await propose(target, "up", { update: options.update }), options),
  );
}
