/** Releases that Helm could not render. */
import type { ContentRule, ContentSubject } from "../content.js";
import type { Finding } from "../rule.js";
import type { ChartFailure } from "./chart-failures.js";

function* failuresOf({ cluster, observed }: ContentSubject, cause: ChartFailure["cause"]): Generator<Finding> {
  for (const { name, path } of cluster.releases) {
    const failure = observed.unusable?.get(name);
    if (failure?.cause !== cause) continue;
    const { message, hint, doubtful } = failure;
    yield { path, atKey: true, message, hint, severity: doubtful ? "warning" : undefined };
  }
}

export const unusableChartRules: readonly ContentRule[] = [
  {
    id: "chart/unavailable",
    severity: "error",
    explanation:
      "`check --charts` could not fetch this chart, so its objects were not checked, and `up` could not install it.",
    find: (subject) => failuresOf(subject, "unavailable"),
  },
  {
    id: "chart/render",
    severity: "error",
    mayWarn: true,
    allowable: true,
    explanation:
      "Helm could not render the chart with these values, so its objects were not checked. This is a warning when the chart looks objects up in the cluster, insists on a CRD, or may have refused the placeholder of a secret value or an output, because `up` may then succeed.",
    find: (subject) => failuresOf(subject, "values"),
  },
];
