import { otherAcceleratorOf } from "../catalog/accelerators.js";
import { hasNvidiaGpu } from "../catalog/instance-types.js";
import { HEARTBEAT_REQUESTS, linkerdSettings } from "../cluster/addons/linkerd.js";
import type { Spec } from "../config/schema/cluster.js";
import { quantityOf } from "./objects/quantity.js";

/** Whether Linkerd's heartbeat requests more than its defaults, which fit every node. */
export function hasLargeHeartbeat(spec: Spec): boolean {
  const { enabled, resources } = linkerdSettings(spec)?.heartbeat ?? {};
  const exceeds = (resource: keyof typeof HEARTBEAT_REQUESTS): boolean =>
    Number(quantityOf(resources?.requests?.[resource])) > Number(quantityOf(HEARTBEAT_REQUESTS[resource]));
  return enabled === true && (exceeds("cpu") || exceeds("memory"));
}

/** Whether a cluster file has anything for the rules of `contentRules`, which take long to load. */
export function hasContents(spec: Spec): boolean {
  const { manifests, charts, cilium, eks, kubeadm, talos, controlPlane, pools = {}, edges = {} } = spec;
  return [
    manifests,
    charts,
    cilium?.values,
    linkerdSettings(spec)?.values,
    hasLargeHeartbeat(spec),
    eks,
    spec.podRoles,
    spec.devicePlugin,
    Object.values(pools).some(({ instanceTypes }) =>
      instanceTypes?.some((type) => hasNvidiaGpu(type) || otherAcceleratorOf(type)),
    ),
    ...[spec.loadBalancers, spec.autoscaler, spec.metrics, spec.certificates, spec.dns].map(
      (addon) => typeof addon === "object" && (addon.values ?? addon.version),
    ),
    kubeadm,
    talos?.patches,
    talos?.extensions,
    controlPlane?.patches,
    ...Object.values(pools).flatMap(({ kubelet, patches, count }) => [kubelet, patches, typeof count === "object"]),
    ...Object.values(edges).map(({ extraConfig }) => extraConfig),
  ].some(Boolean);
}
