import { resolve } from "node:path";
import type { Project } from "../config/load.js";
import { KeelsonError } from "../errors.js";
import { GENERATOR, type ReportOptions, report } from "../report/report.js";
import { readIfPresent, writeAtomically } from "../tools/files.js";
import type { Outcome } from "./output.js";

/** Only an earlier report is replaced. */
export async function refuseToOverwrite(out: string): Promise<void> {
  const present = await readIfPresent(out);
  if (present?.length && !present.subarray(0, 500).includes(GENERATOR.source))
    throw new KeelsonError(`${out} exists, and is no report of Keelson's`, "Name another file.");
}

export async function writeReport(project: Project, out: string, options?: ReportOptions): Promise<boolean> {
  await refuseToOverwrite(out);
  const { ok, html } = await report(project, options);
  await writeAtomically(resolve(out), html, 0o644);
  return ok;
}

export async function reportCommand(project: Project, { out }: { out: string }): Promise<Outcome> {
  const ok = await writeReport(project, out);
  return {
    json: { ok, out },
    text: () => `Wrote ${out}${ok ? "" : ". The cluster file has errors, which it lists."}`,
    exitCode: ok ? 0 : 1,
  };
}
