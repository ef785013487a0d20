/** Whether a pod of the real cluster could serve an API group that the sandbox does not have. */
import { EKS_GROUPS } from "../../catalog/own-addons.js";
import { isOwn, named, OPTIONAL_RELEASE, RELEASE } from "../../cluster/addons/release.js";
import { isFailure } from "../../errors.js";
import { allows, rulesIn } from "../../kubernetes/controllers.js";
import { renderRelease } from "../../tools/helm.js";
import { installedReleases, objectsIn } from "../../tools/helm-releases.js";
import type { KubernetesApi, KubernetesObject } from "../../tools/kubernetes.js";
import { isCustomGroup } from "../../tools/kubernetes-resources.js";
import type { Crd } from "./placeholders.js";
import { API_SERVICES, replacedIn } from "./servers.js";
import { hasUnseenSoftware, isUsersObject, type Surroundings } from "./surroundings.js";
import { podsThatWouldRun, readRights } from "./would-run.js";

const CRD_RESOURCE = { group: "apiextensions.k8s.io", plural: "customresourcedefinitions" };

/** The groups that Keelson's own charts define. */
const OWN_GROUPS = [
  { release: RELEASE.gatewayApi, group: /^gateway\.networking\.k8s\.io$/ },
  { release: RELEASE.linkerdCrds, group: /(^|\.)linkerd\.io$/ },
  { release: OPTIONAL_RELEASE.certificates, group: /^(acme\.)?cert-manager\.io$/ },
  { release: OPTIONAL_RELEASE.loadBalancers, group: /^(elbv2|gateway|aga)\.k8s\.aws$/ },
  { release: OPTIONAL_RELEASE.dns, group: /^externaldns\.k8s\.io$/ },
];

const defines = (object: Crd, group: string): boolean =>
  object.kind === "CustomResourceDefinition" && object.spec?.group === group;

export async function podMayServe(surroundings: Surroundings, group: string): Promise<boolean> {
  const { cluster, leftOut } = surroundings;
  if (!isCustomGroup(group)) return false;
  // Cilium's operator creates its CRDs.
  if (group === "cilium.io" && named(cluster.releases, RELEASE.cilium)) return true;
  if (cluster.distribution === "eks" && EKS_GROUPS.includes(group)) return true;
  const own = OWN_GROUPS.find((one) => one.group.test(group) && named(cluster.releases.filter(isOwn), one.release));
  if (own) return named(leftOut, own.release) !== undefined;
  if (await isAggregated(surroundings, group)) return true;
  const mayCreate = hasUnseenSoftware(surroundings) || (await hasCrdCreator(surroundings.api));
  // Where the cluster file defines the group, the kind is misspelt or `after` is missing.
  return mayCreate && !(await fileDefines(surroundings, group));
}

async function isAggregated({ api }: Surroundings, group: string): Promise<boolean> {
  const services = await api.list<KubernetesObject & { spec: { group?: string; service?: undefined } }>(API_SERVICES);
  return services.some((service) => service.spec.group === group && replacedIn(service));
}

/** Whether one of the user's workloads or hooks has the right to create CRDs. */
async function hasCrdCreator(api: KubernetesApi): Promise<boolean> {
  const [pods, mayDo, releases] = await Promise.all([
    podsThatWouldRun(api, true),
    readRights(api),
    installedReleases(api),
  ]);
  if (pods.some((pod) => isUsersObject(pod.owner, releases) && mayDo(pod, ["create"], CRD_RESOURCE))) return true;
  return releases.some((release) => {
    if (isOwn(release)) return false;
    const { objects, hooks } = release.contents();
    const runs = hooks.some(({ kind }) => kind === "Job" || kind === "Pod");
    return runs && allows(rulesIn([...objects, ...hooks]), ["create"], CRD_RESOURCE);
  });
}

async function fileDefines({ session, cluster, charts }: Surroundings, group: string): Promise<boolean> {
  if (cluster.manifests.some(({ objects }) => objects.some((object) => defines(object, group)))) return true;
  const helm = await session.world.toolchain.find("helm");
  for (const release of cluster.releases) {
    const chart = !isOwn(release) && charts.found.get(release.name);
    if (!chart) continue;
    const rendering = renderRelease(helm, { ...release, chart }, String(cluster.version), session.run.signal, [
      "--include-crds",
    ]);
    // A chart may not render without its secret values.
    const text = await rendering.catch((error: unknown) =>
      isFailure(error, "tool-failed") ? "" : Promise.reject(error),
    );
    // Parsing megabytes of other groups' CRDs would take seconds.
    const candidates = text.split(/^---$/m).filter((document) => document.includes(`.${group}`));
    if (candidates.flatMap(objectsIn).some((object) => defines(object, group))) return true;
  }
  return false;
}
