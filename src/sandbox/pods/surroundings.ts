import { isOwn, named, type Release } from "../../cluster/addons/release.js";
import type { HelmContext } from "../../kubernetes/workloads.js";
import type { Installed } from "../../tools/helm-releases.js";
import type { KubernetesApi, KubernetesObject } from "../../tools/kubernetes.js";
import type { StoodIn } from "./stood-in.js";

/** What each stand-in for a pod works with. */
export interface Surroundings extends HelmContext {
  readonly api: KubernetesApi;
  /** The releases whose charts the sandbox could not fetch. */
  readonly leftOut: readonly Release[];
  readonly stoodIn: StoodIn;
}

/** Whether the real cluster has software that the sandbox cannot look into: a chart that it left out, or an EKS add-on. */
export function hasUnseenSoftware({ cluster, leftOut }: Surroundings): boolean {
  const addons = cluster.distribution === "eks" ? cluster.eks.addons : [];
  return addons.some(({ builtIn }) => !builtIn) || !leftOut.every(isOwn);
}

/** Whether none of Keelson's own releases has installed this object. */
export function isUsersObject({ metadata }: KubernetesObject, installed: readonly Installed[]): boolean {
  const name = metadata.annotations?.["meta.helm.sh/release-name"] ?? "";
  return !isOwn(named(installed, name) ?? { name });
}

/** A field manager of its own keeps the sandbox's changes apart from what Helm and the manifests have applied. */
export const FIELD_MANAGER = "keelson-sandbox";

export function patch(api: KubernetesApi, path: string, changes: object): Promise<void> {
  return api.merge(`${path}?fieldManager=${FIELD_MANAGER}`, changes);
}
