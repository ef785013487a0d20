import * as z from "zod/mini";
import type { Path } from "../diagnostic.js";
import { Invalid } from "../problems.js";
import { isMapping, Literal } from "../tree.js";
import { jsonSchemaParts, type Value } from "./values.js";

export type Json = string | number | boolean | null | readonly Json[] | ChartValues;
export type ChartValues = { readonly [key: string]: Json | undefined };

/** `1.10` would reach a chart as 1.1, and `0644` as 420 or 644, depending on who reads it. */
const AMBIGUOUS_NUMBER = /^(\d+\.\d*[1-9]0+|0\d+)$/;

function convert(value: unknown, path: Path, refuse: (path: Path, invalid: Invalid) => null): Json {
  if (Array.isArray(value)) return value.map((item, index) => convert(item, [...path, index], refuse));
  if (isMapping(value)) {
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, convert(item, [...path, key], refuse)]));
  }
  if (value instanceof Literal && AMBIGUOUS_NUMBER.test(value.text)) {
    const hint = `Write "${value.text}" for that text, or a plain decimal such as ${value.value}.`;
    return refuse(path, new Invalid(`A chart would not get ${value.text} as it is written`, hint));
  }
  const plain = value instanceof Literal ? value.value : value;
  if (plain === null || typeof plain === "string" || typeof plain === "boolean") return plain;
  if (typeof plain === "number" && Number.isFinite(plain)) return plain;
  return refuse(path, new Invalid("Helm cannot take this value", "Write text, a finite number, true, false or null."));
}

/** A chart's values. Unlike the rest of the file they keep YAML's types, as Helm reads them. */
export const chartValues: Value<ChartValues> = z.pipe(
  z.custom<ChartValues>(),
  z.transform<ChartValues, ChartValues>((input, context) => {
    const refuse = (path: Path, invalid?: Invalid): null => {
      context.issues.push({ code: "custom", input, path: [...path], params: { expected: "a mapping", invalid } });
      return null;
    };
    return (isMapping(input) ? convert(input, [], refuse) : refuse([])) as ChartValues;
  }),
);
jsonSchemaParts.add(chartValues, { type: "object" });
