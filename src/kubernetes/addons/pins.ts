import { chartPins } from "../../cluster/addons/pins.js";
import type { Release } from "../../cluster/addons/release.js";
import type { Lock } from "../../config/lock.js";
import type { ClusterSession } from "../workloads.js";
import type { ObtainedCharts } from "./obtain.js";

/** Fetches the charts, and gives their entries for the lock file. `update` accepts archives with new digests. */
export async function pinCharts(
  session: ClusterSession,
  releases: readonly Release[],
  update: boolean,
): Promise<{ charts: ObtainedCharts; pins: Lock["charts"] }> {
  const charts = await session.world.workloads.obtainCharts(session, update ? releases.map(withoutDigest) : releases);
  const digests = new Map(
    [...charts.found].map(([name, { digest, isArchive }]) => [name, isArchive ? digest : undefined]),
  );
  return { charts, pins: chartPins(releases, digests) };
}

function withoutDigest(release: Release): Release {
  return release.chart.kind === "remote" ? { ...release, chart: { ...release.chart, digest: undefined } } : release;
}
