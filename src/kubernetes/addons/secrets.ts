/** Chart values from the environment. They reach Helm on its standard input, and nothing else. */
import type { Release } from "../../cluster/addons/release.js";
import { formatPath, type Path } from "../../config/diagnostic.js";
import type { ChartValues, Json } from "../../config/schema/chart-values.js";
import { isMapping } from "../../config/tree.js";
import type { ValueChange } from "../../engine/events.js";
import type { World } from "../../engine/world.js";
import { KeelsonError } from "../../errors.js";
import { MASK } from "./values.js";

type Secret = NonNullable<Release["secrets"]>[number];

/** An empty variable counts as missing: that is what a CI system makes of a secret that it lacks. */
export function missingSecrets(world: World, releases: readonly Release[]): string[] {
  return releases.flatMap(({ path, secrets = [] }) =>
    secrets.flatMap(({ key, variable }) =>
      world.variable(variable) ? [] : [`${variable}, for ${key} of ${formatPath(path)}`],
    ),
  );
}

export function refuseMissingSecrets(world: World, releases: readonly Release[]): void {
  const missing = missingSecrets(world, releases);
  if (missing.length === 0) return;
  throw new KeelsonError(
    `These variables are not set, or are empty. Nothing was changed.\n  ${missing.join("\n  ")}`,
    "Export them, and run `keelson up` again.",
  );
}

function setAt(values: Json | undefined, [part, ...rest]: Path, value: Json): Json {
  if (part === undefined) return value;
  if (typeof part === "number") {
    const list: readonly Json[] = Array.isArray(values) ? values : [];
    return Object.assign([...list], { [part]: setAt(list[part], rest, value) });
  }
  const mapping = (isMapping(values) ? values : {}) as ChartValues;
  return { ...mapping, [part]: setAt(mapping[part], rest, value) };
}

export function withSecrets(
  values: ChartValues,
  { secrets = [] }: Release,
  read: (secret: Secret) => Json,
): ChartValues {
  return secrets.reduce((all, secret) => setAt(all, secret.path, read(secret)) as ChartValues, values);
}

/** Nothing says which of an installed release's values were secret, so where it had any, no old value shows. */
export function maskSecrets(
  changes: readonly ValueChange[],
  { secrets = [] }: Release,
  hadSecrets: boolean,
): ValueChange[] {
  const paths = secrets.flatMap(({ path }) => path.map((_, index) => formatPath(path.slice(0, index + 1))));
  return changes.map(({ path, before, after }) => ({
    path,
    before: before && (hadSecrets || paths.includes(path) ? MASK : before),
    after: after && (paths.includes(path) ? MASK : after),
  }));
}

/** A chart or the API server may quote a value in its refusal, and may have encoded it first. */
export function redact(error: unknown, world: World, releases: readonly Release[]): unknown {
  if (!(error instanceof KeelsonError)) return error;
  const values = releases.flatMap(({ secrets = [] }) =>
    secrets.flatMap(({ variable }) => world.variable(variable) || []),
  );
  const spellings = values.flatMap((value) => {
    const quoted = JSON.stringify(value).slice(1, -1);
    const lines = value.split("\n").filter((line) => line.trim().length > 3);
    return [
      value,
      quoted,
      JSON.stringify(quoted).slice(1, -1),
      Buffer.from(value).toString("base64"),
      encodeURIComponent(value),
      ...lines,
    ];
  });
  const longestFirst = spellings.sort((a, b) => b.length - a.length);
  const message = longestFirst.reduce((text, spelling) => text.replaceAll(spelling, MASK), error.message);
  return message === error.message ? error : new KeelsonError(message, error.hint);
}
