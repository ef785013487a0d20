import { diagnose } from "../checks/diagnose.js";
import type { Diagnostic } from "../spec/diagnostic.js";
import type { Project } from "../spec/load.js";
import { isError } from "./compile.js";
import type { World } from "./world.js";

export interface CheckOptions {
  /** Adds read-only look-ups in the account. */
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
  const facts = online ? await (await import("./account.js")).accountFacts(project, world) : undefined;
  const diagnostics = diagnose(project, facts);
  return { ok: !diagnostics.some(isError), diagnostics };
}
