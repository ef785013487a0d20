/** Renders a chart that takes outputs of the user's own files, whose types only OpenTofu knows. */
import { type OutputValue, type Release, setAt, valueAt } from "../../cluster/addons/release.js";
import { PLACEHOLDER } from "../../cluster/outputs.js";
import type { ChartValues, Json } from "../../config/schema/chart-values.js";
import { isFailure } from "../../errors.js";

const OTHER_TYPES: readonly Json[] = [[PLACEHOLDER], { [PLACEHOLDER]: PLACEHOLDER }, 1];

/** The release's outputs for which `values` has only a guess. */
export function guessedIn(values: ChartValues, { outputs = [] }: Release): OutputValue[] {
  return outputs.filter(({ path }) => valueAt(values, path) === PLACEHOLDER);
}

/** A template that converts a guess to a number would make 0 of the placeholder, which is no valid port. */
export function withNumbers(values: ChartValues, guessed: readonly OutputValue[], chartText: string): ChartValues {
  const actions = guessed.length > 0 ? (chartText.match(/\{\{.*?\}\}/gs) ?? []) : [];
  const converting = actions.filter((action) => /[\s(|{](int|int64|atoi|float64)\b/.test(action));
  return guessed
    .filter(({ path }) => converting.some((action) => action.split(/[^\w-]+/).includes(String(path.at(-1)))))
    .reduce((all, { path }) => setAt(all, path, "1") as ChartValues, values);
}

/** A chart's refusal by its schema, without the complaints about guesses. Undefined if no complaint is left. */
function schemaRefusal(message: string, guessed: readonly OutputValue[]): string | undefined {
  // A subchart's schema gives paths from the subchart's own values.
  const pointers = guessed.flatMap(({ path }) => {
    const parts = path.map((part) => String(part).replaceAll("~", "~0").replaceAll("/", "~1"));
    return parts.map((_, start) => `- at '/${parts.slice(start).join("/")}':`);
  });
  // An entry of the list has its reasons indented below it.
  const entries = message.split(/\n(?! )/).filter((entry) => !pointers.some((pointer) => entry.includes(pointer)));
  return entries.some((entry) => entry.startsWith("- at ")) ? entries.join("\n") : undefined;
}

/** A guess starts as text. If the chart refuses that, other types are tried. Throws what the chart said first. */
export async function renderWithGuesses(
  values: ChartValues,
  guessed: readonly OutputValue[],
  render: (values: ChartValues, flags: readonly string[]) => Promise<string>,
): Promise<string> {
  const attempt = (tried: ChartValues, flags: readonly string[]) =>
    render(tried, flags).catch((error: unknown) => {
      if (isFailure(error, "tool-failed") && guessed.length > 0) return error;
      throw error;
    });
  let refusal = await attempt(values, []);
  if (typeof refusal === "string") return refusal;
  const unchecked = ["--skip-schema-validation"];
  if (refusal.message.includes("specifications of the schema")) {
    const rest = schemaRefusal(refusal.message, guessed);
    if (rest !== undefined) throw Object.assign(refusal, { message: rest });
    refusal = await attempt(values, unchecked);
    if (typeof refusal === "string") return refusal;
  }
  const groups = [...guessed.map((one) => [one]), ...(guessed.length > 1 ? [guessed] : [])];
  for (const guess of OTHER_TYPES) {
    for (const group of groups) {
      const tried = group.reduce((all, { path }) => setAt(all, path, guess) as ChartValues, values);
      const result = await attempt(tried, unchecked);
      if (typeof result === "string") return result;
    }
  }
  throw refusal;
}
