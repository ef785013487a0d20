import * as z from "zod/mini";
import { Invalid } from "../problems.js";
import { chartValues } from "./chart-values.js";
import { byName, dnsLabel, key, keyedBy, matching, option, scalar, text } from "./values.js";

const after = option(z.array(dnsLabel(63)), "Charts and manifests that must be ready first.");

const PART = String.raw`(?:[^.[\]\\]|\\.)+(?:\[\d{1,3}\])*`;
const valuesPath = matching(
  new RegExp(`^${PART}(?:\\.${PART})*$`),
  "a path within the values",
  "Write it as for Helm's --set, such as auth.password or env[0].value.",
);

/** `a.b\.c[0]` is a, b.c and 0. */
export function partsOfPath(path: string): (string | number)[] {
  return Array.from(path.matchAll(/\[(\d+)\]|(?:[^.[\]\\]|\\.)+/g), ([name, index]) =>
    index ? Number(index) : name.replace(/\\(.)/g, "$1"),
  );
}

/** It never repeats what was written, which may be the secret itself. */
const variable = scalar("the name of a variable", { type: "string" }, (spelling) =>
  /^[A-Za-z_]\w*$/.test(spelling)
    ? spelling
    : new Invalid("This is not the name of a variable", "Write the name alone, such as DB_PASSWORD, with no $."),
);

const secret = z.strictObject({ env: key(variable, "The environment variable that holds it.") });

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
  secretValues: option(keyedBy(valuesPath, secret), "Values that `up` reads from the environment, by their path."),
  after,
});

/** Helm allows a release's name 53 characters. */
export const charts = byName(53, chart);

export const manifests = byName(
  63,
  z.strictObject({ path: key(text, "A YAML or JSON file, or a folder of them."), after }),
);

export type ChartSpec = z.output<typeof chart>;

export function isPath({ repository, chart }: ChartSpec): boolean {
  return repository === undefined && !chart.includes("://");
}
