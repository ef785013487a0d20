/** Parses the files of `charts.<name>.valuesFiles`. */
import { toText } from "./decode.js";
import type { Path } from "./diagnostic.js";
import { lostSpellingsIn } from "./number-spelling.js";
import { parseValuesYaml } from "./parse-yaml.js";
import { LIMITS, type Problem, Unreadable } from "./problems.js";
import { type ChartValues, toChartValues } from "./schema/chart-values.js";
import type { ChartSpec } from "./schema/charts.js";
import { describeValue } from "./schema/values.js";
import { locate, type Tree, toValue } from "./tree.js";

interface ValuesFile {
  /** The documents that are not empty. Helm merges them in order. */
  readonly documents: readonly { readonly tree: Tree; readonly values: ChartValues }[];
  /** Each problem's path and position are within the file. */
  readonly problems: readonly Problem[];
}

const parsed = new WeakMap<Buffer, ValuesFile>();

/** Each file is parsed once, however often its cluster is resolved. */
export function valuesFileOf(bytes: Buffer): ValuesFile {
  const file = parsed.get(bytes) ?? parse(bytes);
  parsed.set(bytes, file);
  return file;
}

/** The documents of a chart's files, in the order in which they are merged. A file that is unusable has none. */
export function valuesDocumentsOf({ valuesFiles = [] }: ChartSpec, attachments: ReadonlyMap<string, Buffer>) {
  return valuesFiles.flatMap((file, index) => {
    const bytes = attachments.get(file);
    return bytes ? valuesFileOf(bytes).documents.map((document) => ({ ...document, file, index })) : [];
  });
}

function parse(bytes: Buffer): ValuesFile {
  try {
    const { trees, problems: duplicates } = parseValuesYaml(toText(bytes));
    const problems = [...duplicates];
    const documents = trees.map((tree) => ({ tree, values: valuesOf(tree, problems) }));
    return { documents, problems: problems.slice(0, LIMITS.shown) };
  } catch (error) {
    if (!(error instanceof Unreadable)) throw error;
    return { documents: [], problems: [error.problem] };
  }
}

function valuesOf(tree: Tree, problems: Problem[]): ChartValues {
  const value = toValue(tree);
  if (tree.kind !== "map") {
    const message = `A values file holds a mapping, but this one holds ${tree.kind === "list" ? describeValue(value) : "a single value"}`;
    throw new Unreadable("file/syntax", message, "Write the chart's values as `key: value`.", tree.position);
  }
  const add = (problem: Problem): void => void problems.push({ ...problem, position: locate(tree, problem.path) });
  const values = toChartValues(value, [], (path: Path, { message, hint }) => {
    add({ rule: "schema/value", message, hint, path });
    return null;
  });
  for (const problem of lostSpellingsIn(value)) add(problem);
  return values as ChartValues;
}
