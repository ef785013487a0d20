import { describeRules, type RuleDescription } from "../checks/rules.js";
import { failure } from "../errors.js";
import { closest, quote } from "../words.js";

/** The reason behind a rule. */
export function explain(id: string): RuleDescription {
  const rules = describeRules();
  const rule = rules.find((candidate) => candidate.id === id.toLowerCase());
  if (rule) return rule;
  const ids = rules.map((candidate) => candidate.id);
  const guess = closest(id, ids) ?? ids.find((candidate) => candidate.includes(id));
  const hint = `${guess ? `Did you mean ${guess}? ` : ""}Run \`keelson explain\` to list every rule.`;
  throw failure("invalid-usage", `There is no rule ${quote(id)}`, hint);
}
