import { isError } from "../checks/compile.js";
import { diagnose } from "../checks/diagnose.js";
import type { Diagnostic } from "../config/diagnostic.js";
import type { Project } from "../config/load.js";
import type { WorldOptions } from "../engine/world.js";

export interface CheckOptions extends Pick<WorldOptions, "world" | "credentials"> {
  /** Adds read-only look-ups in the account or on the host where the cluster is to run. */
  readonly online?: boolean;
}

export interface CheckResult {
  /** The file has no errors. It may have warnings. */
  readonly ok: boolean;
  readonly diagnostics: readonly Diagnostic[];
}

/** Reports every mistake in a cluster file at once. */
export async function check(project: Project, options: CheckOptions = {}): Promise<CheckResult> {
  const diagnostics = options.online
    ? await (await import("../targets/index.js")).diagnoseOnline(project, options)
    : diagnose(project);
  return { ok: !diagnostics.some(isError), diagnostics };
}
