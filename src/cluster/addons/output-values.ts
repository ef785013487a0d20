/** Chart values that come from OpenTofu's outputs. */
import { formatPath, type Path } from "../../config/diagnostic.js";
import type { ChartValues, Json } from "../../config/schema/chart-values.js";
import { isMapping } from "../../config/tree.js";
import { type OutputValue, type Release, setAt } from "./release.js";

const MARKER = /@OUTPUT\(([^()]+)\)@/g;

/** Stands for an output in Keelson's own values, alone or within a longer string. `outputsIn` finds it there. */
export const fromOutput = (...output: readonly string[]): string => `@OUTPUT(${output.join(" ")})@`;

/** The `outputs` of a release whose values were made with `fromOutput`. A user's values must not be passed here. */
export function outputsIn(values: Json | undefined, path: Path = []): OutputValue[] {
  if (Array.isArray(values)) return values.flatMap((item: Json, index) => outputsIn(item, [...path, index]));
  if (isMapping(values)) return Object.entries(values).flatMap(([key, item]) => outputsIn(item, [...path, key]));
  if (typeof values !== "string") return [];
  return Array.from(values.matchAll(MARKER), ([marker, output = ""]) => ({
    key: formatPath(path),
    path,
    output: output.split(" "),
    ...(marker !== values && { within: values }),
  }));
}

/** The values with each of the release's outputs in its place. */
export function withOutputs(
  values: ChartValues,
  { outputs = [] }: Pick<Release, "outputs">,
  read: (output: Path) => Json,
): ChartValues {
  return outputs.reduce((all, { path, output, within }) => {
    const value = within?.replace(MARKER, (_, name: string) => String(read(name.split(" ")))) ?? read(output);
    return setAt(all, path, value) as ChartValues;
  }, values);
}

/** Whether one path is the other, or lies within it. */
export function overlaps(one: Path, other: Path): boolean {
  return one.slice(0, other.length).every((part, index) => part === other[index]);
}
