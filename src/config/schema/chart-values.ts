import * as z from "zod/mini";
import type { Path } from "../diagnostic.js";
import { Invalid } from "../problems.js";
import { isMapping, Literal } from "../tree.js";
import { jsonSchemaParts, type Value } from "./values.js";

export type Json = string | number | boolean | null | readonly Json[] | ChartValues;
export type ChartValues = { readonly [key: string]: Json | undefined };

/** `1.10` would reach a chart as 1.1, and `0981`, which is not octal, as 981. */
export const isRefusedNumber = (text: string): boolean => /^(\d+\.\d*[1-9]0+|0\d*[89]\d*)$/.test(text);

/** The number that Helm reads. In its YAML 1.1, a leading zero means octal. */
export function numberOf({ value, text }: Literal): number | undefined {
  if (typeof value === "boolean") return undefined;
  return /^0[0-7]+$/.test(text) ? Number.parseInt(text, 8) : value;
}

export function toChartValues(value: unknown, path: Path, refuse: (path: Path, invalid: Invalid) => null): Json {
  if (Array.isArray(value)) return value.map((item, index) => toChartValues(item, [...path, index], refuse));
  if (isMapping(value)) {
    return Object.fromEntries(
      Object.entries(value).map(([key, item]) => [key, toChartValues(item, [...path, key], refuse)]),
    );
  }
  if (value instanceof Literal && isRefusedNumber(value.text)) {
    const hint = `Write "${value.text}" in quotes for a string, or a plain decimal such as ${value.value} for a number.`;
    return refuse(path, new Invalid(`Helm would not pass ${value.text} to the chart as it is written`, hint));
  }
  const plain = value instanceof Literal ? (numberOf(value) ?? value.value) : value;
  if (plain === null || typeof plain === "string" || typeof plain === "boolean") return plain;
  if (typeof plain === "number" && Number.isFinite(plain)) return plain;
  return refuse(
    path,
    new Invalid("Helm does not accept this value", "Write a string, a finite number, true, false or null."),
  );
}

/** A chart's values. Unlike the rest of the cluster file, these keep their YAML types, as they do in Helm. */
export const chartValues: Value<ChartValues> = z.pipe(
  z.custom<ChartValues>(),
  z.transform<ChartValues, ChartValues>((input, context) => {
    const refuse = (path: Path, invalid?: Invalid): null => {
      context.issues.push({ code: "custom", input, path: [...path], params: { expected: "a mapping", invalid } });
      return null;
    };
    return (isMapping(input) ? toChartValues(input, [], refuse) : refuse([])) as ChartValues;
  }),
);
jsonSchemaParts.add(chartValues, { type: "object" });
