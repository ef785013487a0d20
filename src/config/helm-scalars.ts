/** Reads an unquoted scalar as Helm's YAML parser does, which is close to YAML 1.1. */
import { Literal } from "./tree.js";

const TRUE = /^([yY]|[yY]es|YES|[tT]rue|TRUE|[oO]n|ON)$/;
const FALSE = /^([nN]|[nN]o|NO|[fF]alse|FALSE|[oO]ff|OFF)$/;
const NULL = /^(|~|[nN]ull|NULL)$/;
const NOT_FINITE = /^([-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN))$/;
const PREFIXED = /^([-+]?)0(x[\da-f]+|b[01]+|o?[0-7]+)$/i;
const DECIMAL = /^[-+]?(\.\d+|\d+(\.\d*)?)(e[-+]?\d+)?$/i;

export function helmScalar(text: string): string | Literal | null {
  if (NULL.test(text)) return null;
  if (TRUE.test(text) || FALSE.test(text)) return new Literal(TRUE.test(text), text);
  if (NOT_FINITE.test(text)) return new Literal(Number.NaN, text);
  const number = /^[-+.\d]/.test(text) ? numberIn(text.replaceAll("_", "")) : Number.NaN;
  // A number that is out of range, such as the commit 12e45678, stays text.
  return Number.isFinite(number) ? new Literal(number, text) : text;
}

function numberIn(text: string): number {
  const [, sign, digits] = PREFIXED.exec(text) ?? [];
  const whole = digits ? Number(`0${digits.replace(/^\d/, "o$&")}`) : Number.NaN;
  if (whole < 2 ** 64) return sign === "-" ? -whole : whole;
  return DECIMAL.test(text) ? Number(text) : Number.NaN;
}
