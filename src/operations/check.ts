import { isError } from "../checks/compile.js";
import { diagnose } from "../checks/diagnose.js";
import type { Diagnostic } from "../config/diagnostic.js";
import type { Project } from "../config/load.js";
import type { World } from "../engine/world.js";

export interface CheckOptions {
  /** Adds read-only look-ups in the AWS account or on the libvirt host. */
  readonly online?: boolean;
  readonly world?: World;
}

export interface CheckResult {
  /** There is no error. There may be warnings. */
  readonly ok: boolean;
  readonly diagnostics: readonly Diagnostic[];
}

/** Reports every mistake in a cluster file at once. */
export async function check(project: Project, { online, world }: CheckOptions = {}): Promise<CheckResult> {
  const diagnostics = online ? await (await import("./account.js")).diagnoseOnline(project, world) : diagnose(project);
  return { ok: !diagnostics.some(isError), diagnostics };
}
