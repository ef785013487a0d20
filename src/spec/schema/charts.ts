import * as z from "zod/mini";
import { chartValues } from "./chart-values.js";
import { byName, dnsLabel, key, matching, option } from "./values.js";

const chart = z.strictObject({
  repository: option(
    matching(/^(https?|oci):\/\/[!-~]+$/, "a repository's URL", "Write one that starts with https:// or oci://."),
    "Where a chart given by name comes from.",
  ),
  chart: key(
    matching(/^[^-\0\n][^\0\n]*$/, "a chart", "Write a name, an oci:// reference, or a path such as ./charts/app."),
    "A name in `repository`, an `oci://` reference, or the path of a folder or an archive.",
  ),
  version: option(
    matching(
      /^v?\d+\.\d+\.\d+([-+][\w.+-]+)?$/,
      "an exact version",
      "Write all of it, such as 1.2.3. A range cannot be pinned.",
    ),
    "The exact version. Required, except for a path.",
  ),
  namespace: option(dnsLabel(63), "It is made if need be. Default: `default`."),
  values: option(chartValues, "The chart's values."),
});

/** Helm allows a release's name 53 characters. */
export const charts = byName(53, chart);

export type ChartSpec = z.output<typeof chart>;

export function isPath({ repository, chart }: ChartSpec): boolean {
  return repository === undefined && !chart.includes("://");
}
