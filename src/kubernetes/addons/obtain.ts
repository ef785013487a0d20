import { rm } from "node:fs/promises";
import { join } from "node:path";
import type { Release } from "../../cluster/addons/release.js";
import type { Session } from "../../engine/session.js";
import { failure } from "../../errors.js";
import { ChartUnavailable, type LocalChart } from "../../tools/charts.js";

export interface ObtainedCharts {
  /** The charts by the name of their release. A release that has none here is not installed. */
  readonly found: ReadonlyMap<string, LocalChart>;
  /** Why some of these releases have no chart. The first line is a summary. */
  explainAbsence?(releases: readonly Release[]): string | undefined;
}

/** Tries to fetch each release's chart. Local charts are copied into `scratch`. */
export async function fetchCharts(
  { world, project }: Session,
  releases: readonly Release[],
  scratch?: string,
): Promise<{ found: Map<string, LocalChart>; unavailable: Map<string, ChartUnavailable> }> {
  const results = await Promise.allSettled(
    releases.map(({ chart }) => world.charts.obtain(chart, project.folder, scratch)),
  );
  const [found, unavailable] = [new Map<string, LocalChart>(), new Map<string, ChartUnavailable>()];
  for (const [index, { name }] of releases.entries()) {
    const result = results[index];
    if (result?.status === "fulfilled") found.set(name, result.value);
    else if (result?.reason instanceof ChartUnavailable) unavailable.set(name, result.reason);
    else throw result?.reason;
  }
  return { found, unavailable };
}

/** An empty directory for this run's copies of local charts, so that an edit after the plan is not installed. */
export async function chartScratch({ workFolder }: Session): Promise<string> {
  const scratch = join(workFolder, ".charts");
  await rm(scratch, { recursive: true, force: true });
  return scratch;
}

/** Fetches every chart, so that a missing one stops `up` before anything is created. */
export async function obtainCharts(session: Session, releases: readonly Release[]): Promise<ObtainedCharts> {
  const { found, unavailable } = await fetchCharts(session, releases, await chartScratch(session));
  const errors = [...unavailable.values()];
  if (errors[0]) throw failure("chart-unavailable", errors.map(({ message }) => message).join("\n"), errors[0].hint);
  return { found };
}
