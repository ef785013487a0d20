/** Finds the numbers in chart values and inline patches that do not arrive as they are spelt. */
import type { Path } from "./diagnostic.js";
import type { Problem } from "./problems.js";
import { isRefusedNumber, numberOf } from "./schema/chart-values.js";
import { isMapping, Literal } from "./tree.js";

/** The keys whose values keep their YAML types and may be meant as text. `*` stands for any name or index. */
const FREE_FORM = [
  "cilium.values",
  "linkerd.values",
  "charts.*.values",
  "eks.addons.*.values",
  "talos.patches.*.inline",
  "controlPlane.patches.*.inline",
  "pools.*.patches.*.inline",
];

/** Whoever writes a file mode in octal wants the number. */
const FILE_MODE = /^0o?[0-7]{3,4}$/;

export function* lostSpellings(root: unknown): Generator<Problem> {
  for (const pattern of FREE_FORM) yield* search(root, [], pattern.split("."));
}

/** The same for the values of a file of their own. */
export const lostSpellingsIn = (values: unknown): Generator<Problem> => search(values, [], []);

function* search(value: unknown, path: Path, [next = "*", ...rest]: readonly string[]): Generator<Problem> {
  if (value instanceof Literal && next === "*" && rest.length === 0) yield* judge(value, path);
  const children = Array.isArray(value) ? value.entries() : isMapping(value) ? Object.entries(value) : [];
  for (const [key, child] of children) if (next === "*" || next === key) yield* search(child, [...path, key], rest);
}

function* judge(literal: Literal, path: Path): Generator<Problem> {
  const { text } = literal;
  const number = numberOf(literal);
  if (number === undefined || !Number.isFinite(number) || isRefusedNumber(text) || FILE_MODE.test(text)) return;
  const isExact = Math.abs(number) <= Number.MAX_SAFE_INTEGER;
  if (isExact && text === (Math.abs(number) < 1e-6 ? text.match(/^-?0(\.\d*[1-9])?$/)?.[0] : String(number))) return;
  yield {
    rule: "values/number-spelling",
    message: isExact
      ? `${text} is read as the number ${number}, so its spelling is lost`
      : `${text} is read as a floating-point number, which keeps only about 16 digits`,
    hint: `Write "${text}" in quotes if it is text${isExact ? `, or ${number} if it is a number` : ""}.`,
    path,
  };
}
