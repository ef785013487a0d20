import { resolve } from "../cluster/resolve.js";
import { type Diagnostic, formatPath, startsWith } from "../spec/diagnostic.js";
import type { Project } from "../spec/load.js";
import { locate } from "../spec/tree.js";
import { compareText } from "../words.js";
import type { AccountFacts } from "./account-facts.js";
import { onlineRules } from "./online.js";
import type { Rule, Subject } from "./rule.js";
import { OFFLINE_RULES } from "./rules.js";

/** Every mistake in a project, in the order of the file. With `facts`, also those that only the account shows. */
export function diagnose(project: Project, facts?: AccountFacts): Diagnostic[] {
  const diagnostics = [...project.diagnostics];
  if (project.content) {
    const { spec } = project.content;
    const subject = { spec, cluster: resolve(spec, project.attachments, project.lock) };
    diagnostics.push(...apply(OFFLINE_RULES, subject, project));
    if (facts) diagnostics.push(...apply(onlineRules, { ...subject, facts }, project));
  }
  return diagnostics.sort(
    (a, b) => compareText(b.file, a.file) || (a.line ?? 0) - (b.line ?? 0) || (a.column ?? 0) - (b.column ?? 0),
  );
}

function* apply<S extends Subject>(rules: readonly Rule<S>[], subject: S, project: Project): Generator<Diagnostic> {
  const { content, tree, file } = project;
  if (!content) return;
  for (const rule of rules) {
    const allowed = rule.dated && subject.spec.allow?.includes(rule.id);
    for (const finding of rule.find(subject)) {
      const path = content.asWritten(finding.path);
      const reads = finding.reads?.map(content.asWritten) ?? [];
      const unfounded = content.gaps.some(
        (gap) => startsWith(path, gap) || reads.some((read) => startsWith(read, gap) || startsWith(gap, read)),
      );
      if (unfounded) continue;
      yield {
        severity: allowed ? "warning" : rule.severity,
        rule: rule.id,
        message: finding.message,
        hint:
          rule.dated && !allowed ? `${finding.hint} If you know better, add \`allow: [${rule.id}]\`.` : finding.hint,
        path: formatPath(path),
        file,
        ...(tree && locate(tree, path, finding.atKey)),
      };
    }
  }
}
