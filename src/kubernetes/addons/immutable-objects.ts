import { isDeepStrictEqual } from "node:util";
import { RELEASE, type Release, valueAt } from "../../cluster/addons/release.js";
import { failure } from "../../errors.js";
import type { KubernetesApi, KubernetesObject } from "../../tools/kubernetes.js";
import { listOf } from "../../words.js";
import type { ClusterSession } from "../workloads.js";

const INGRESS = "/api/v1/namespaces/kube-system/services/cilium-ingress";

/**
 * A Service's class and a StorageClass's parameters cannot be updated. This deletes such an object when the release
 * changes them, so that Helm creates it again. Volumes are not affected.
 */
export async function deleteImmutableObjects(
  session: ClusterSession,
  api: KubernetesApi,
  { name, values }: Release,
): Promise<void> {
  for (const desired of name === RELEASE.storage ? [values.objects].flat() : []) {
    const path = `/apis/storage.k8s.io/v1/storageclasses/${valueAt(desired, ["metadata", "name"])}`;
    const live = await api.get<{ parameters?: object }>(path);
    if (live && !isDeepStrictEqual(live.parameters, valueAt(desired, ["parameters"]))) await api.remove(path);
  }
  if (name !== RELEASE.cilium) return;
  const service = await api.get<KubernetesObject & { spec: { loadBalancerClass?: string } }>(INGRESS);
  const desiredClass = valueAt(values, ["ingressController", "service", "loadBalancerClass"]) ?? undefined;
  if (!service || service.spec.loadBalancerClass === desiredClass) return;
  await api.remove(INGRESS);
  // The Service stays until its controller has deleted its load balancer.
  if (!service.metadata.finalizers?.length) return;
  if ((await session.world.workloads.awaitDeletion(session, api, [INGRESS])).length === 0) return;
  throw failure(
    "timeout",
    `The Service cilium-ingress needs another class, and its deletion waits for ${listOf(service.metadata.finalizers)}`,
    "`kubectl describe service --namespace kube-system cilium-ingress` shows why its load balancer has not been deleted. Then run `keelson up` again.",
  );
}
