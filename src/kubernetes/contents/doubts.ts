/** The reasons why a chart that has refused its values without a cluster may accept them during `up`. */
import { SECRET_PLACEHOLDER } from "../../checks/api/placeholder.js";
import type { OutputValue, Release } from "../../cluster/addons/release.js";
import { formatPath } from "../../config/diagnostic.js";
import type { World } from "../../engine/world.js";
import { isFailure } from "../../errors.js";
import type { Secret } from "../addons/secrets.js";

/** The template functions whose result depends on a text's form, and the assignment that may hand a text to them. */
const CONVERTS =
  /:=|[\s(|{](int|int64|atoi|float64|(mustF|f)rom(Json|Yaml)\w*|b64dec|split\w*|regex\w+|urlParse|len|eq|ne|contains|has(Pre|Suf)fix)\b/;

interface Refusing {
  readonly release: Release;
  /** The chart's templates and values. */
  readonly text: string;
  readonly looksUp: boolean;
  /** The outputs whose type and value are unknown. */
  readonly guessed: readonly OutputValue[];
}

/** A value for which the chart gets a placeholder. */
type Unset = Secret | OutputValue;

/** Gives a sentence for the hint, unless the refusal is certain. `renderWith` renders again with more of Helm's flags. */
export async function doubtAbout(
  reason: string,
  { release, text, looksUp, guessed }: Refusing,
  world: Pick<World, "variable">,
  renderWith: (flags: readonly string[]) => Promise<unknown>,
): Promise<string | undefined> {
  const isOfSchema = reason.includes("specifications of the schema");
  // The schema's complaints about guesses have been removed already.
  const unset = unsetIn(release, isOfSchema ? [] : guessed, world);
  const named = unset.find((secret) => [SECRET_PLACEHOLDER, keyOf(secret)].some((one) => reason.includes(one)));
  // A template may measure or parse a secret value, and then fail without naming it.
  const isCertain = isOfSchema || reason.includes("parse error at (");
  const unnamed = lacksValue(reason, text) ? convertedPlaceholder({ release, text, guessed }, world) : unset[0];
  const suspect = named ?? (isCertain ? undefined : unnamed);
  if (suspect) return blame(suspect);
  if (isOfSchema) return undefined;
  if (looksUp) return "The chart looks objects up in the cluster, so this is no mistake if it finds them there.";
  const needsKind = text.includes("APIVersions") && (namesKind(reason) || (await rendersWithKinds(text, renderWith)));
  return needsKind ? "This is no mistake if the cluster gets the CRD by other means." : undefined;
}

const unsetIn = (
  { secrets = [] }: Release,
  guessed: readonly OutputValue[],
  world: Pick<World, "variable">,
): Unset[] => [...secrets.filter(({ variable }) => !world.variable(variable)), ...guessed];

const keyOf = ({ path }: Unset): string => String(path.findLast((part) => typeof part === "string"));

export const blame = (unset: Unset): string =>
  `A placeholder stood in for the ${"variable" in unset ? `variable ${unset.variable}` : `output ${formatPath(unset.output)}`}, which may be the cause.`;

/** An unset value that a template parses or compares, so that its placeholder leaves no trace in the result. */
export function convertedPlaceholder(
  { release, text, guessed }: Omit<Refusing, "looksUp">,
  world: Pick<World, "variable">,
): Unset | undefined {
  return unsetIn(release, guessed, world).find((secret) =>
    text.match(/\{\{.*?\}\}/gs)?.some((action) => action.includes(keyOf(secret)) && CONVERTS.test(action)),
  );
}

/** Whether a template requires a value that it reads straight from the chart's values. */
function lacksValue(reason: string, text: string): boolean {
  const [, message] = /execution error at \(.*?\): (.*)/s.exec(reason) ?? [];
  return (
    message !== undefined &&
    [".", "$."].some((root) => text.includes(`required ${JSON.stringify(message)} ${root}Values.`))
  );
}

const namesKind = (reason: string): boolean =>
  /\bCRDs?\b|CustomResourceDefinition|\w\.\w+\/v\d+((alpha|beta)\d+)?\b(?![./])/.test(reason);

/** Whether the chart renders once every custom kind that it asks about is served. */
async function rendersWithKinds(text: string, render: (flags: string[]) => Promise<unknown>): Promise<boolean> {
  const asked = new Set(Array.from(text.matchAll(/APIVersions\.Has\s+"([\w-]+\.[\w./-]+)"/g), ([, kind]) => kind));
  if (asked.size === 0) return false;
  try {
    await render([...asked].map((kind) => `--api-versions=${kind}`));
    return true;
  } catch (error) {
    if (isFailure(error, "tool-failed")) return false;
    throw error;
  }
}
