import * as z from "zod/mini";
import { quote } from "../../words.js";
import { Invalid } from "../problems.js";
import { option, scalar, wholeNumber } from "./values.js";

const SECONDS: Readonly<Record<string, number>> = { m: 60, h: 3600, d: 86_400 };

/** Parses an interval into seconds. `never` is 0. */
const interval = scalar("an interval, such as 6h", { type: "string" }, (spelling) => {
  if (spelling.trim().toLowerCase() === "never") return 0;
  const [, amount, unit = ""] = /^(\d{1,4}) ?([mhd])$/.exec(spelling.trim().toLowerCase()) ?? [];
  const seconds = Number(amount) * (SECONDS[unit] ?? 0);
  return seconds >= 900
    ? seconds
    : new Invalid(`${quote(spelling)} is not an interval of 15m or more`, "Write 30m, 6h, 1d or never.");
});

export const backups = z.strictObject({
  every: option(
    interval,
    "How often the control plane backs up etcd, such as `30m` or `1d`, or `never`. Default: `6h`.",
  ),
  keepDays: option(wholeNumber(1, 36_500), "How many days a backup is kept after the next one was taken. Default: 30."),
});
