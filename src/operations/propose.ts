/** The start that `plan`, `up` and `restore` share. */
import { compile } from "../checks/compile.js";
import type { Project } from "../config/load.js";
import type { Proposal } from "../engine/phase.js";
import { openState, type Target, type UpRequest } from "../engine/target.js";
import { failure } from "../errors.js";
import { refuseMissingSecrets } from "../kubernetes/addons/secrets.js";
import { type TargetOptions, withTarget } from "../targets/index.js";

/** Refuses a cluster file that has errors, reports its warnings, and runs `work` on its target. */
export function withCheckedTarget<T>(
  project: Project,
  options: TargetOptions,
  work: (target: Target) => Promise<T>,
): Promise<T> {
  const { cluster, diagnostics } = compile(project);
  options.onEvent?.({ type: "warnings", diagnostics });
  return withTarget(project, options, work, cluster);
}

/** Takes the run lock and opens the state. A second call does neither again. */
export async function openToChange(target: Target, command: "plan" | "up" | "restore"): Promise<void> {
  const { session } = target;
  if (command !== "plan") refuseMissingSecrets(session.world, session.desired.releases);
  await session.lock(command);
  await openState(target, command === "plan" ? "dry-run" : "create");
  if (session.record?.removing)
    throw failure("half-removed", "The cluster is half removed", "Run `keelson down` to finish removing it.");
}

export async function propose(
  target: Target,
  command: "plan" | "up" | "restore",
  { update = false, from }: Partial<Pick<UpRequest, "update" | "from">>,
): Promise<Proposal> {
  await target.session.run.step("state", "Open the state", () => openToChange(target, command));
  return target.planUp({ update, from, applies: command !== "plan" });
}
