/** Renders releases for the rules, as nearly as Helm can without a cluster. */

import pMap from "p-map";
import { SECRET_PLACEHOLDER } from "../../checks/api/placeholder.js";
import { builtInKind, builtInKinds, isServed } from "../../checks/api/served.js";
import { contentSubject } from "../../checks/content.js";
import type { ChartFailure } from "../../checks/kinds/chart-failures.js";
import { RELEASE_NAME } from "../../checks/kinds/definitions.js";
import { wantedKinds } from "../../checks/kinds/wanted-kinds.js";
import type { KindUse } from "../../checks/offer/apis.js";
import type { Observed } from "../../checks/offer/observed.js";
import type { Subject } from "../../checks/rule.js";
import type { ManifestObject } from "../../cluster/addons/manifests.js";
import { API_HOST, isOwn, mergeValues, type OutputValue, type Release, valueAt } from "../../cluster/addons/release.js";
import type { World } from "../../engine/world.js";
import { isFailure } from "../../errors.js";
import type { AddonCertificates } from "../../state/record.js";
import { textOfChart } from "../../tools/chart-text.js";
import type { LocalChart } from "../../tools/charts.js";
import { renderRelease } from "../../tools/helm.js";
import { writtenIn } from "../../tools/helm-releases.js";
import { groupOf } from "../../tools/kubernetes-resources.js";
import { NO_OUTPUTS, type Outputs, withKnownOutputs } from "../addons/outputs.js";
import { redact, withSecrets } from "../addons/secrets.js";
import { finalValues } from "../addons/values.js";
import { blame, convertedPlaceholder, doubtAbout } from "./doubts.js";
import { guessedIn, renderWithGuesses, withNumbers } from "./guessed-outputs.js";

const CONCURRENCY = { concurrency: 4 };

export interface RenderRequest extends Subject {
  readonly world: Pick<World, "toolchain" | "variable">;
  readonly signal: AbortSignal | undefined;
  readonly certificates: AddonCertificates;
  /** The outputs that a plan knows. The others keep their placeholders. */
  readonly outputs?: Outputs;
  /** `isUpgrade` is absent when it is not known whether the release is installed. */
  readonly releases: readonly { readonly release: Release; readonly chart: LocalChart; readonly isUpgrade?: boolean }[];
  /** What is known without rendering. */
  readonly observed: Observed;
}

export interface Renderings {
  readonly observed: Observed;
  /** Why a release's chart may render something else during `up`, for each release of which that is true. */
  readonly doubts: ReadonlyMap<Release, string>;
}

type Job = RenderRequest["releases"][number] & {
  readonly text: string;
  readonly looksUp: boolean;
  readonly guessed: readonly OutputValue[];
  readonly doubt: string | undefined;
  /** The custom kinds that the last rendering was told of. */
  told?: string;
};

/**
 * A chart may ask which kinds are served, and that depends on what the charts before it render. All are rendered at
 * once, and then again those that ask about a kind which has turned up.
 */
export async function renderReleases(request: RenderRequest): Promise<Renderings> {
  const rendered = new Map(request.observed.rendered);
  const unusable = new Map(request.observed.unusable);
  const observed = { ...request.observed, rendered, unusable };
  const jobs = await pMap(request.releases, (wanted) => toJob(wanted, request), CONCURRENCY);
  // Each round settles at least the earliest release that is still wrong.
  for (let round = 0; round < jobs.length; round++) {
    const due = dueJobs(request, observed, jobs);
    if (due.length === 0) break;
    const helm = await request.world.toolchain.find("helm");
    const renderOne = async ([job, kinds]: (typeof due)[number]): Promise<void> => {
      const { name } = job.release;
      const result = await render(request, helm, job, kinds);
      for (const results of [rendered, unusable]) results.delete(name);
      if (Array.isArray(result)) rendered.set(name, result);
      else unusable.set(name, result);
    };
    await pMap(due, renderOne, CONCURRENCY);
  }
  return { observed, doubts: new Map(jobs.flatMap(({ release, doubt }) => (doubt ? [[release, doubt]] : []))) };
}

async function toJob(
  wanted: RenderRequest["releases"][number],
  { world, outputs = NO_OUTPUTS }: RenderRequest,
): Promise<Job> {
  const text = `${await textOfChart(wanted.chart)}\n${JSON.stringify(wanted.release.values)}`;
  // Cilium looks up only certificates, which Keelson supplies.
  const looksUp = !isOwn(wanted.release) && /\{\{(?:[^}]|\}(?!\}))*\blookup\s+["`$(.]/.test(text);
  const guessed = guessedIn(withKnownOutputs(wanted.release.values, wanted.release, outputs), wanted.release);
  const secret = convertedPlaceholder({ release: wanted.release, text, guessed }, world);
  const doubt = looksUp
    ? "The chart looks objects up in the cluster, and may render this one differently there."
    : secret && blame(secret);
  return { ...wanted, text, looksUp, guessed, doubt };
}

const asksForKinds = ({ text }: Job): boolean => text.includes("APIVersions");

function dueJobs(subject: Subject, observed: Observed, jobs: readonly Job[]): [Job, KindUse[]][] {
  const apis = contentSubject(subject, observed).offer.apis();
  return jobs.flatMap((job): [Job, KindUse[]][] => {
    const step = asksForKinds(job) ? apis.steps.find(({ release }) => release === job.release) : undefined;
    // A rule reports the kind that a value needs, and points at that value. The chart's own refusal could not.
    const needed = step ? wantedKinds(step).filter(({ otherwise }) => otherwise === "fails") : [];
    const served = step ? [...apis.servedBefore(step), ...needed] : [];
    const groups = [...new Set(served.map(groupOf))].filter((group) => job.text.includes(group));
    const kinds = served.filter((kind) => groups.includes(groupOf(kind)));
    const told = capabilitiesOf(kinds).join();
    if (told === job.told) return [];
    job.told = told;
    return [[job, kinds]];
  });
}

function capabilitiesOf(kinds: readonly KindUse[]): string[] {
  return [...new Set(kinds.flatMap(({ apiVersion, kind }) => [apiVersion, `${apiVersion}/${kind}`]))].sort();
}

async function render(
  { cluster, world, signal, certificates, outputs = NO_OUTPUTS }: RenderRequest,
  helm: string,
  job: Job,
  custom: readonly KindUse[],
): Promise<ManifestObject[] | ChartFailure> {
  const { release, chart, isUpgrade, looksUp } = job;
  const { minor } = cluster.version;
  const builtIn = asksForKinds(job) ? builtInKinds(minor) : [];
  const flags = [
    ...["--include-crds", "--skip-tests"],
    ...capabilitiesOf([...builtIn, ...custom]).map((one) => `--api-versions=${one}`),
    // At an upgrade, many charts insist on finding their old passwords.
    ...(isUpgrade && !looksUp ? ["--is-upgrade"] : []),
  ];
  const open = withKnownOutputs(finalValues(release, API_HOST, certificates), release, outputs);
  const values = withSecrets(open, release, ({ variable }) => world.variable(variable) || SECRET_PLACEHOLDER);
  const renderWith = (more: readonly string[]): Promise<string> =>
    renderWithGuesses(withNumbers(values, job.guessed, job.text), job.guessed, (tried, own) =>
      renderRelease(helm, { ...release, chart, values: tried }, String(cluster.version), signal, [
        ...flags,
        ...more,
        ...own,
      ]),
    );
  try {
    const objects = objectsOfOutput(await renderWith([]), release).filter((object) => isApplied(object, isUpgrade));
    return lackOfIdentity(objects, job) ?? objects.filter((one) => hasIdentity(one) && !isArtefact(one, job, minor));
  } catch (error) {
    if (!isFailure(error, "tool-failed")) throw error;
    const doubt = await doubtAbout(error.message, job, world, renderWith);
    const hint = [error.hint, doubt].filter(Boolean).join(" ");
    return {
      cause: "values",
      message: redact(error.message, world, [release], outputs),
      hint,
      doubtful: doubt !== undefined,
    };
  }
}

/** Helm's output names the file of each document. A template's CRD gets the mark that Helm would give it. */
function objectsOfOutput(output: string, { name }: Release): ManifestObject[] {
  return output.split(/^---\n(?=# Source: )/m).flatMap((part) => {
    const objects = writtenIn(part) as ManifestObject[];
    if (/^# Source: [^/]+(\/charts\/[^/]+)*\/crds\//.test(part)) return objects;
    const mark = { metadata: { annotations: { [RELEASE_NAME]: name } } };
    return objects.map((one) =>
      one.kind === "CustomResourceDefinition" ? (mergeValues(one, mark) as typeof one) : one,
    );
  });
}

/** `up` runs only the hooks of an installation or an upgrade. */
function isApplied(object: ManifestObject, isUpgrade?: boolean): boolean {
  const runs = isUpgrade === undefined ? /install|upgrade/ : isUpgrade ? /upgrade/ : /install/;
  const events = valueAt(object, ["metadata", "annotations", "helm.sh/hook"]);
  return events === undefined || runs.test(String(events));
}

function missingIdentity(object: ManifestObject): string | undefined {
  return ["apiVersion", "kind", "metadata.name", "metadata.namespace"].find((field) => {
    const value = valueAt(object, field.split(".")) ?? "";
    return typeof value !== "string" || (value === "" && field !== "metadata.namespace");
  });
}

const hasIdentity = (object: ManifestObject): boolean => missingIdentity(object) === undefined;

/** Helm renders an object without an identity, and then cannot install it. */
function lackOfIdentity(objects: readonly ManifestObject[], { release, doubt }: Job): ChartFailure | undefined {
  const object = objects.find((one) => !hasIdentity(one) && !valueAt(one, ["metadata", "generateName"]));
  if (!object) return undefined;
  const what = typeof object.kind === "string" ? `an object of the kind ${object.kind}` : "an object";
  return {
    cause: "values",
    message: `The chart of ${release.name} renders ${what} whose ${missingIdentity(object)} is missing or is not a string`,
    hint: "Set the value that the template takes the field from, and put a number in quotes.",
    doubtful: doubt !== undefined,
  };
}

/** The objects of Helm's record that the rules look at. */
export function installedOf(objects: readonly ManifestObject[]): ManifestObject[] {
  return objects.filter((object) => isApplied(object) && hasIdentity(object));
}

/**
 * Without a cluster, Helm claims every version that Kubernetes ever had. An object in a version that the chart has asked
 * for in that way is not one that the cluster would get.
 */
function isArtefact({ apiVersion, kind }: ManifestObject, { text }: Job, minor: number): boolean {
  const builtIn = builtInKind(apiVersion, kind);
  return builtIn !== undefined && !isServed(builtIn, minor) && text.includes(`Has "${apiVersion}"`);
}
