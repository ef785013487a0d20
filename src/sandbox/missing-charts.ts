/** A sandbox goes on without charts that cannot be fetched, and says which it has left out. */
import type { Release } from "../cluster/addons/release.js";
import type { Session } from "../engine/session.js";
import { fetchCharts, type ObtainedCharts } from "../kubernetes/addons/obtain.js";
import type { ChartUnavailable } from "../tools/charts.js";
import { listOf } from "../words.js";

type Cause = Pick<ChartUnavailable, "message" | "unreachable">;

/** A release that needs a release which is left out is left out too. */
export async function obtainAvailableCharts(
  session: Session,
  releases: readonly Release[],
  scratch?: string,
): Promise<Required<ObtainedCharts>> {
  const { found, unavailable } = await fetchCharts(session, releases, scratch);
  const missing = new Map<string, Cause>();
  for (const { name, needs = "" } of releases) {
    const needed = missing.get(needs);
    const cause =
      unavailable.get(name) ?? (needed && { message: `${name} needs ${needs}`, unreachable: needed.unreachable });
    if (cause) missing.set(name, cause);
    if (cause) found.delete(name);
  }
  return {
    found,
    explainAbsence: (some) => describeMissing([...missing].filter(([name]) => some.some((one) => one.name === name))),
  };
}

/** Returns a summary, followed by each cause. A cause that only repeats that there is no connection is indented. */
function describeMissing(missing: readonly [string, Cause][]): string | undefined {
  if (missing.length === 0) return undefined;
  const names = listOf(missing.map(([name]) => name));
  const what = missing.every(([, { unreachable }]) => unreachable)
    ? `The charts of ${names} cannot be reached`
    : `No chart for ${names}`;
  const lines = missing.map(([, { message, unreachable }]) => (unreachable ? message.replace(/^/gm, "  ") : message));
  return [`${what}. Set KEELSON_CHART_DIR to a directory that has them.`, ...lines].join("\n");
}
