import type { Release } from "../../cluster/addons/release.js";
import { KeelsonError } from "../../errors.js";
import { ChartUnavailable, type Obtained } from "../../tools/charts.js";
import { listOf } from "../../words.js";
import type { Session } from "../session.js";

export interface ObtainedCharts {
  /** By release. */
  readonly found: ReadonlyMap<string, Obtained>;
  /** Why each of the others is left out. Empty unless the world can do without charts. */
  readonly missing: ReadonlyMap<string, string>;
}

/** Fetches every chart, so that a missing one stops `up` before anything is created. */
export async function obtainCharts({ world, project }: Session, releases: readonly Release[]): Promise<ObtainedCharts> {
  const results = await Promise.allSettled(releases.map(({ chart }) => world.charts.obtain(chart, project.folder)));
  const found = new Map<string, Obtained>();
  const missing = new Map<string, string>();
  let hint: string | undefined;
  for (const [index, { name, needs }] of releases.entries()) {
    const result = results[index];
    if (result?.status === "rejected") {
      if (!(result.reason instanceof ChartUnavailable)) throw result.reason;
      missing.set(name, result.reason.message);
      hint ??= result.reason.hint;
    } else if (needs && missing.has(needs)) missing.set(name, `${name} needs ${needs}`);
    else if (result) found.set(name, result.value);
  }
  if (missing.size > 0 && !world.chartsOptional) throw new KeelsonError([...missing.values()].join("\n"), hint);
  return { found, missing };
}

export function describeMissing(missing: ReadonlyMap<string, string>): string | undefined {
  if (missing.size === 0) return undefined;
  const summary = `No chart for ${listOf([...missing.keys()])}. KEELSON_CHART_DIR can name a folder that has them.`;
  return [summary, ...missing.values()].join("\n");
}
