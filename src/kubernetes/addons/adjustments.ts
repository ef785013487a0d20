/** What the releases need of objects that Helm cannot change. */
import { isDeepStrictEqual } from "node:util";
import { regionalAffinity } from "../../cluster/addons/placement.js";
import { RELEASE, type Release, valueAt } from "../../cluster/addons/release.js";
import type { Cluster } from "../../cluster/model.js";
import type { KubernetesApi, KubernetesObject } from "../../tools/kubernetes.js";

const COREDNS = "/apis/apps/v1/namespaces/kube-system/deployments/coredns";
const EBS_CONTROLLER = "/apis/apps/v1/namespaces/kube-system/deployments/ebs-csi-controller";
const INGRESS = "/api/v1/namespaces/kube-system/services/cilium-ingress";

/** kubeadm installs CoreDNS itself, and would let it run in an outlying zone. */
export async function keepDnsInTheRegion(api: KubernetesApi, { pools, eks }: Cluster): Promise<void> {
  const nodeAffinity = regionalAffinity(pools);
  if (!eks && nodeAffinity && (await api.get(COREDNS)))
    await api.merge(COREDNS, { spec: { template: { spec: { affinity: { nodeAffinity } } } } });
}

/** Talos owns each field of an object that it made from an inline manifest, so Helm could never remove one. */
export async function disownTalos(
  api: KubernetesApi,
  objects: readonly KubernetesObject[],
  namespace: string,
): Promise<void> {
  for (const object of objects) {
    const path = await api.pathOf(object, namespace);
    const { managedFields: all = [] } = (path && (await api.get<KubernetesObject>(path))?.metadata) || {};
    const managedFields = all.filter(({ manager }) => manager !== "talos");
    if (path && managedFields.length < all.length) await api.merge(path, { metadata: { managedFields } });
  }
}

/** Instance metadata answers only on the host's network, and the EBS driver's chart has no setting for that. */
export async function giveDriverItsRole(api: KubernetesApi): Promise<void> {
  if (await api.get(EBS_CONTROLLER))
    await api.merge(EBS_CONTROLLER, { spec: { template: { spec: { hostNetwork: true } } } });
}

/** A Service's class and a StorageClass's parameters cannot change, so those objects are made again. Volumes stay. */
export async function makeWayFor(api: KubernetesApi, { name, values }: Release): Promise<void> {
  for (const wanted of name === RELEASE.storage ? [values.objects].flat() : []) {
    const path = `/apis/storage.k8s.io/v1/storageclasses/${valueAt(wanted, ["metadata", "name"])}`;
    const live = await api.get<{ parameters?: object }>(path);
    if (live && !isDeepStrictEqual(live.parameters, valueAt(wanted, ["parameters"]))) await api.remove(path);
  }
  if (name !== RELEASE.cilium) return;
  const service = await api.get<{ spec: { loadBalancerClass?: string } }>(INGRESS);
  const wanted = valueAt(values, ["ingressController", "service", "loadBalancerClass"]) ?? undefined;
  if (service && service.spec.loadBalancerClass !== wanted) await api.remove(INGRESS);
}
