import { quote } from "../../words.js";
import { Invalid } from "../problems.js";
import { scalar } from "./values.js";

const FIELDS = [
  { name: "minute", least: 0, most: 59, words: "" },
  { name: "hour", least: 0, most: 23, words: "" },
  { name: "day of the month", least: 1, most: 31, words: "" },
  { name: "month", least: 1, most: 12, words: "jan feb mar apr may jun jul aug sep oct nov dec" },
  { name: "day of the week", least: 0, most: 6, words: "sun mon tue wed thu fri sat" },
] as const;

function fits(item: string, { least, most, words }: (typeof FIELDS)[number]): boolean {
  const match = /^(?:[*?]|(\w+)(?:-(\w+))?)(?:\/0*[1-9]\d*)?$/.exec(item);
  if (!match?.[1]) return match !== null;
  const [from = -1, to = from] = match.slice(1).flatMap((bound) => {
    if (bound === undefined) return [];
    const named = words.split(" ").indexOf(bound.toLowerCase());
    return named >= 0 ? named + least : /^\d+$/.test(bound) ? Number(bound) : -1;
  });
  return least <= from && from <= to && to <= most;
}

/**
 * The schedules that a CronJob accepts. Cron libraries accept more (seconds, `L`, `#`, 7 for Sunday), which the API
 * server rejects.
 */
export const schedule = scalar("a cron schedule", { type: "string" }, (spelling) => {
  const fields = spelling.trim().split(/\s+/);
  if (/^@(yearly|annually|monthly|weekly|daily|midnight|hourly)$/.test(fields.join(" "))) return fields.join(" ");
  if (fields.length !== FIELDS.length) {
    return new Invalid(`${quote(spelling)} is not a cron schedule`, 'Write five fields, such as "16 8 * * *".');
  }
  for (const [index, field] of FIELDS.entries()) {
    const bad = fields[index]?.split(",").find((item) => !fits(item, field));
    if (bad === undefined) continue;
    return new Invalid(`${quote(bad)} is not a valid ${field.name}`, `Write ${field.least} to ${field.most}, or *.`);
  }
  return fields.join(" ");
});
