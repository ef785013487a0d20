/** The data that uninstalling or upgrading a release would destroy. */
import { isOwn, RELEASE } from "../../cluster/addons/release.js";
import { isFailure } from "../../errors.js";
import type { Installed, ReleaseId } from "../../tools/helm-releases.js";
import type { KubernetesApi, KubernetesObject } from "../../tools/kubernetes.js";
import { counted, listOf } from "../../words.js";
import { hasClaimTemplates, lossOf, lossOfUpdate, setsReplicas } from "../data-loss.js";
import { findObject } from "../manifests/objects.js";
import type { DesiredRelease } from "./context.js";
import type { LiveReleases } from "./live-releases.js";

interface Crd extends KubernetesObject {
  readonly spec: { group: string; names: { plural: string }; versions: { name: string; served: boolean }[] };
}

const NAMED_AT_MOST = 3;

export async function lossOfUninstall(live: LiveReleases, installed: Installed): Promise<string | undefined> {
  if (installed.name !== RELEASE.storage) return describeLoss(live.api, installed, dataHolders(live, installed));
  const volumes = await live.api.list<{ spec: { csi?: { driver: string } } }>("/api/v1/persistentvolumes");
  const count = volumes.filter(({ spec }) => spec.csi?.driver === "ebs.csi.aws.com").length;
  if (count === 0) return undefined;
  return `the driver of ${counted(count, "volume")}, which no pod could then attach, and \`down\` could not delete`;
}

/**
 * The loss that a plan can show. A preview fails for a pending release, or for want of a CRD that an earlier release
 * brings, so `lossOfUpgrade` is asked once more just before the upgrade.
 */
export async function foreseeLoss(
  live: LiveReleases,
  installed: Installed,
  desired: DesiredRelease,
): Promise<string | undefined> {
  // An interrupted uninstallation is finished before the release is installed again.
  if (installed.status === "uninstalling") return lossOfUninstall(live, installed);
  return lossOfUpgrade(live, desired).catch((error: unknown) => {
    if (!isFailure(error, "tool-failed")) throw error;
    return undefined;
  });
}

/** Helm deletes the objects that a new revision no longer has, and a StatefulSet that shrinks may delete claims. */
export async function lossOfUpgrade(live: LiveReleases, desired: DesiredRelease): Promise<string | undefined> {
  const holders = dataHolders(live, desired);
  const sets = live.objectsOf(desired).filter(hasClaimTemplates);
  if (holders.length + sets.length === 0) return undefined;
  const { objects } = await live.helm.preview(desired);
  const next = new Map(objects.map((object) => [keyOf(object, desired), object]));
  const dropped = holders.filter((object) => !next.has(keyOf(object, desired)));
  const losses = new Set([await describeLoss(live.api, desired, dropped)]);
  for (const before of sets) {
    const [running, after] = [await findObject(live.api, before, desired.namespace), next.get(keyOf(before, desired))];
    // A size that neither revision sets belongs to an autoscaler.
    if (running && after && [before, after].some(setsReplicas)) losses.add(lossOfUpdate(running, after));
  }
  return listOf([...losses].filter((loss) => loss !== undefined)) || undefined;
}

const keyOf = ({ kind, metadata }: KubernetesObject, release: ReleaseId): string =>
  [kind, metadata.namespace || release.namespace, metadata.name].join("/");

/** The objects that hold data, less those that the chart tells Helm to keep. */
function dataHolders(live: LiveReleases, release: ReleaseId): KubernetesObject[] {
  const holders = live
    .objectsOf(release)
    .filter((object) => lossOf(object) && object.metadata.annotations?.["helm.sh/resource-policy"] !== "keep");
  return [...new Map(holders.map((object) => [keyOf(object, release), object])).values()];
}

async function describeLoss(
  api: KubernetesApi,
  release: ReleaseId,
  objects: readonly KubernetesObject[],
): Promise<string | undefined> {
  const losses: string[] = [];
  for (const object of objects) {
    const live = await findObject(api, object, release.namespace);
    // Keelson's own charts bring CRDs whether or not anybody uses them.
    const isUnusedCrd =
      live?.kind === "CustomResourceDefinition" && isOwn(release) && !(await isInUse(api, live as Crd));
    if (live && !isUnusedCrd) losses.push(`the ${object.kind} ${object.metadata.name} with ${lossOf(object)}`);
  }
  const more = losses.splice(NAMED_AT_MOST).length;
  return listOf([...losses, ...(more > 0 ? [counted(more, "other such object")] : [])]) || undefined;
}

async function isInUse(api: KubernetesApi, { spec: { group, names, versions } }: Crd): Promise<boolean> {
  const version = versions.find(({ served }) => served)?.name;
  return !version || (await api.list(`/apis/${group}/${version}/${names.plural}`, { limit: "1" })).length > 0;
}
