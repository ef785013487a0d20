/** The rules about chart values that come from the environment or from OpenTofu's outputs. */
import { overlaps } from "../cluster/addons/output-values.js";
import { isOwn, type Release, valueAt } from "../cluster/addons/release.js";
import type { AwsCluster } from "../cluster/model.js";
import { exampleOutputs } from "../cluster/outputs.js";
import { formatPath, type Path, startsWith } from "../config/diagnostic.js";
import type { ChartValues, Json } from "../config/schema/chart-values.js";
import { isMapping } from "../config/tree.js";
import { closest, listOf, quote } from "../words.js";
import type { CommonRule, Finding, Subject } from "./rule.js";

const SOURCES = {
  secretValues: { noun: "secret value", entriesOf: ({ secrets = [] }: Release) => secrets },
  outputValues: { noun: "output value", entriesOf: ({ outputs = [] }: Release) => outputs },
};

function* collisions({ spec, cluster }: Subject, source: keyof typeof SOURCES): Generator<Finding> {
  const { noun, entriesOf } = SOURCES[source];
  for (const release of cluster.releases.filter((one) => !isOwn(one))) {
    const { name, path: at, values, secrets = [] } = release;
    const written = spec.charts?.[name]?.values;
    const entries = entriesOf(release);
    for (const { key, path } of entries) {
      const finding = { path: [...at, source, key], atKey: true };
      const above = path.slice(1).map((_, index) => valueAt(written, path.slice(0, index + 1)));
      const secret = source === "outputValues" && secrets.find((one) => overlaps(one.path, path));
      const gap = path.some((part, index) => {
        const before = [...path.slice(0, index), Number(part) - 1];
        const filled = valueAt(values, before) !== undefined || secrets.some((one) => startsWith(one.path, before));
        return typeof part === "number" && part > 0 && !filled;
      });
      if ((valueAt(written, path) ?? "") !== "" || above.some((value) => value && typeof value !== "object"))
        yield { ...finding, message: `\`values\` also sets ${key}`, hint: "Remove the value from `values`." };
      else if (secret)
        yield {
          ...finding,
          message: `\`secretValues\` also sets ${secret.key}`,
          hint: "Remove one of the two entries.",
        };
      else if (entries.some((other) => other.key !== key && startsWith(path, other.path)))
        yield {
          ...finding,
          message: `${key} lies within another ${noun}`,
          hint: `Remove one of the two entries from \`${source}\`.`,
        };
      else if (gap)
        yield {
          ...finding,
          message: `${key} leaves a gap in its list`,
          hint: "Number the list's items from 0, without gaps.",
        };
    }
  }
}

/** The names of the outputs that the user's own files declare. */
function extraOutputs({ aws }: AwsCluster): string[] {
  const declaration = /^[ \t]*output[ \t]*"?([^"\s{=]+)"?[ \t]*\{/gm;
  return aws.extraTofu.flatMap(({ text }) => Array.from(text.matchAll(declaration), ([, name = ""]) => name));
}

function outputFault(output: Path, own: ChartValues, extra: string[]): Omit<Finding, "path"> | undefined {
  const name = String(output[0]);
  const names = [...Object.keys(own), ...extra];
  if (!names.includes(name)) {
    // An expression such as `local.vpc_id` has the name in a later part.
    const guess = output.map((part) => closest(String(part), names)).find(Boolean);
    const advice = `The outputs are ${listOf(names)}. Declare another with an \`output\` block in a file of aws.extraTofu.`;
    const reads = [["aws", "extraTofu"], ["edges"]];
    return { message: `There is no output ${quote(name)}`, hint: guess ? `Did you mean ${guess}?` : advice, reads };
  }
  if (!Object.hasOwn(own, name)) return undefined;
  let value: Json | undefined = own;
  for (const [depth, part] of output.entries()) {
    const keys: string[] = isMapping(value) ? Object.keys(value) : [];
    if (keys.includes(String(part))) value = valueAt(value, [String(part)]);
    else {
      const above = formatPath(output.slice(0, depth));
      const guess = keys.find((key) => key === `pod-${part}`) ?? closest(String(part), keys);
      const advice = keys.length > 0 ? `Its keys are ${listOf(keys)}.` : `Write only ${above}.`;
      return {
        message: `The output ${above} has no ${typeof part === "number" ? `item ${part}` : `key ${quote(part)}`}`,
        hint: guess ? `Did you mean ${above}.${guess}?` : advice,
        reads: [["aws"], ["pools"], ["edges"], ["podRoles"], ["eks"]],
      };
    }
  }
  return undefined;
}

function* unknownOutputs({ cluster }: Subject): Generator<Finding> {
  const takers = cluster.releases.filter((release) => !isOwn(release) && release.outputs?.length);
  if (!("aws" in cluster) || takers.length === 0) return;
  const [own, extra] = [exampleOutputs(cluster), extraOutputs(cluster)];
  for (const { path, outputs = [] } of takers) {
    for (const { key, output } of outputs) {
      const fault = outputFault(output, own, extra);
      if (fault) yield { ...fault, path: [...path, "outputValues", key] };
    }
  }
}

export const valueSourceRules: readonly CommonRule[] = [
  {
    id: "chart/secret-value",
    severity: "error",
    explanation:
      "A chart value comes either from `values` or from one environment variable. A secret value that is a list item must directly follow the items before it.",
    find: (subject) => collisions(subject, "secretValues"),
  },
  {
    id: "chart/output-value",
    severity: "error",
    explanation:
      "Each entry of `outputValues` names one of Keelson's outputs, or one that a file of `aws.extraTofu` declares. Its value may not also come from `values`, from `secretValues` or from another output. An output value that is a list item must directly follow the items before it.",
    *find(subject) {
      yield* unknownOutputs(subject);
      yield* collisions(subject, "outputValues");
    },
  },
];
