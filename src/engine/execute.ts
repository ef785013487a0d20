import { KeelsonError } from "../errors.js";
import type { Plan } from "./events.js";
import type { Run } from "./run.js";

export interface ConfirmOptions {
  /** Asked before anything changes. Without it, the plan is applied. */
  readonly confirm?: (plan: Plan) => boolean | Promise<boolean>;
}

export async function askFirst(run: Run, plan: Plan, { confirm }: ConfirmOptions): Promise<void> {
  if (plan.changed && confirm && !(await confirm(plan))) throw new KeelsonError("Cancelled. Nothing was changed.");
  run.signal?.throwIfAborted();
}
