import type { Release } from "../../cluster/addons/release.js";
import type { Session } from "../../engine/session.js";
import { KeelsonError } from "../../errors.js";
import { ChartUnavailable, type Obtained } from "../../tools/charts.js";
import { listOf } from "../../words.js";

type Missing = Pick<ChartUnavailable, "message" | "unreachable">;

export interface ObtainedCharts {
  /** By release. */
  readonly found: ReadonlyMap<string, Obtained>;
  /** Why each of the others is left out. Empty unless the world can do without charts. */
  readonly missing: ReadonlyMap<string, Missing>;
}

/** Fetches every chart, so that a missing one stops `up` before anything is created. */
export async function obtainCharts({ world, project }: Session, releases: readonly Release[]): Promise<ObtainedCharts> {
  const results = await Promise.allSettled(releases.map(({ chart }) => world.charts.obtain(chart, project.folder)));
  const found = new Map<string, Obtained>();
  const missing = new Map<string, Missing>();
  let hint: string | undefined;
  for (const [index, { name, needs }] of releases.entries()) {
    const result = results[index];
    if (result?.status === "rejected") {
      if (!(result.reason instanceof ChartUnavailable)) throw result.reason;
      missing.set(name, result.reason);
      hint ??= result.reason.hint;
    } else if (needs && missing.has(needs))
      missing.set(name, { message: `${name} needs ${needs}`, unreachable: missing.get(needs)?.unreachable === true });
    else if (result) found.set(name, result.value);
  }
  if (missing.size > 0 && !world.chartsOptional)
    throw new KeelsonError([...missing.values()].map(({ message }) => message).join("\n"), hint);
  return { found, missing };
}

/** One line, and under it each cause. Those that only say again that there is no connection are indented. */
export function describeMissing(missing: ReadonlyMap<string, Missing>): string | undefined {
  if (missing.size === 0) return undefined;
  const [names, causes] = [listOf([...missing.keys()]), [...missing.values()]];
  const what = causes.every(({ unreachable }) => unreachable)
    ? `The charts of ${names} cannot be reached`
    : `No chart for ${names}`;
  const lines = causes.map(({ message, unreachable }) => (unreachable ? message.replace(/^/gm, "  ") : message));
  return [`${what}. KEELSON_CHART_DIR can name a folder that has them.`, ...lines].join("\n");
}
