import { isDeepStrictEqual } from "node:util";
import { RELEASE, type Release, valueAt } from "../../cluster/addons/release.js";
import type { KubernetesApi } from "../../tools/kubernetes.js";

const INGRESS = "/api/v1/namespaces/kube-system/services/cilium-ingress";

/**
 * A Service's class and a StorageClass's parameters cannot be updated. This deletes such an object when the release
 * changes them, so that Helm creates it again. Volumes are not affected.
 */
export async function deleteImmutableObjects(api: KubernetesApi, { name, values }: Release): Promise<void> {
  for (const desired of name === RELEASE.storage ? [values.objects].flat() : []) {
    const path = `/apis/storage.k8s.io/v1/storageclasses/${valueAt(desired, ["metadata", "name"])}`;
    const live = await api.get<{ parameters?: object }>(path);
    if (live && !isDeepStrictEqual(live.parameters, valueAt(desired, ["parameters"]))) await api.remove(path);
  }
  if (name !== RELEASE.cilium) return;
  const service = await api.get<{ spec: { loadBalancerClass?: string } }>(INGRESS);
  const desiredClass = valueAt(values, ["ingressController", "service", "loadBalancerClass"]) ?? undefined;
  if (service && service.spec.loadBalancerClass !== desiredClass) await api.remove(INGRESS);
}
