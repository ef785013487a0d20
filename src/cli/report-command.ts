import { resolve } from "node:path";
import type { Project } from "../config/load.js";
import { failure } from "../errors.js";
import { GENERATOR, type ReportOptions, report } from "../report/report.js";
import { readIfPresent, writeAtomically } from "../tools/files.js";
import type { Outcome } from "./output.js";

/** A report may overwrite only an empty file or an earlier report. */
export async function refuseToOverwrite(out: string): Promise<void> {
  const present = await readIfPresent(out);
  if (present?.length && !present.subarray(0, 500).includes(GENERATOR.source))
    throw failure(
      "file-exists",
      `${out} already exists and is not a Keelson report`,
      "Choose another file name, or delete that file first.",
    );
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
    text: () => `Wrote ${out}${ok ? "" : ". The cluster file has errors, which the report lists."}`,
    exitCode: ok ? 0 : 1,
  };
}
