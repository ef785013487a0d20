import type { Lock } from "../../config/lock.js";
import type { Chart, Release } from "./release.js";

type Pins = NonNullable<Lock["charts"]>;

export function pinnedVersion(lock: Lock | undefined, release: string): string | undefined {
  return lock?.charts?.[release]?.version;
}

/** A remote chart, with the lock file's digest if the lock file pins the same chart and version. */
export function remoteChart(
  lock: Lock | undefined,
  release: string,
  repository: string,
  name: string,
  version: string,
): Chart {
  const pin = lock?.charts?.[release];
  const digest = pin?.chart === `${repository}/${name}` && pin.version === version ? pin.digest : undefined;
  return { kind: "remote", repository, name, version, digest };
}

/** `digests` has the digests of freshly downloaded charts, by release. */
export function chartPins(releases: readonly Release[], digests?: ReadonlyMap<string, string | undefined>): Pins {
  const pins = releases.flatMap(({ name, chart }) => {
    if (chart.kind !== "remote") return [];
    return [
      [
        name,
        {
          chart: `${chart.repository}/${chart.name}`,
          version: chart.version,
          digest: digests?.get(name) ?? chart.digest,
        },
      ],
    ];
  });
  return Object.fromEntries(pins);
}
