import { CILIUM_CAPABILITIES, KUBE_PRISM_PORT } from "../../catalog/talos.js";
import { addressText } from "../../config/cidr.js";
import type { ChartValues } from "../../config/schema/chart-values.js";
import { cilium, OVERLAY } from "../addons/cilium.js";
import type { AddonContext } from "../addons/context.js";
import { objectsRelease, RELEASE, type Release } from "../addons/release.js";
import { LABEL } from "../names.js";
import type { AddressPool } from "./model.js";

/** A node has one network interface, with a name like `enp1s0`, or `eth0` on an image with `net.ifnames=0`. */
export const DEVICES = ["en+", "eth+"];
const ANNOUNCING = "^(en|eth)[0-9a-z]+$";

export const ADDRESS_CRDS = ["ciliumloadbalancerippools.cilium.io", "ciliuml2announcementpolicies.cilium.io"];

/** Each announced Service renews a lease once in this many seconds. */
const LEASE_RENEWAL = 5;
/** The Cilium agent's default rate limit, which it needs for its other work. */
const BASE_QPS = 10;
const MOST_QPS = 1000;

/** How many API requests a second it takes to announce every address. */
export function announcingRate(pools: readonly AddressPool[]): number {
  const addresses = pools.reduce((sum, { first, last }) => sum + Math.max(last - first + 1, 0), 0);
  return Math.min(Math.ceil(addresses / LEASE_RENEWAL), MOST_QPS);
}

/** The Cilium release, and the release with its address pools. */
export function ciliumOnTalos(context: AddonContext, pools: readonly AddressPool[]): Release[] {
  const qps = BASE_QPS + announcingRate(pools);
  const release = cilium(context, {
    ...OVERLAY,
    k8sServiceHost: "localhost",
    k8sServicePort: KUBE_PRISM_PORT,
    securityContext: { capabilities: CILIUM_CAPABILITIES },
    // Talos mounts the cgroup file system itself.
    cgroup: { autoMount: { enabled: false }, hostRoot: "/sys/fs/cgroup" },
    devices: DEVICES,
    ...(pools.length > 0 && { l2announcements: { enabled: true }, k8sClientRateLimit: { qps, burst: 2 * qps } }),
  });
  if (pools.length === 0) return [release];

  const minor = "version" in release.chart ? Number(release.chart.version.split(".")[1]) : Number.NaN;
  const hasWorkers = context.pools.some(({ min }) => min > 0);
  const announcers = { key: LABEL.controlPlane, operator: hasWorkers ? "DoesNotExist" : "Exists" };
  const objects: ChartValues[] = [
    ...pools.map(({ name, cidr, first, last }) => ({
      apiVersion: minor < 18 ? "cilium.io/v2alpha1" : "cilium.io/v2",
      kind: "CiliumLoadBalancerIPPool",
      metadata: { name },
      spec: { blocks: [cidr ? { cidr: String(cidr) } : { start: addressText(first), stop: addressText(last) }] },
    })),
    {
      apiVersion: "cilium.io/v2alpha1",
      kind: "CiliumL2AnnouncementPolicy",
      metadata: { name: "keelson" },
      spec: { loadBalancerIPs: true, interfaces: [ANNOUNCING], nodeSelector: { matchExpressions: [announcers] } },
    },
  ];
  return [
    { ...release, createsCrds: [...new Set([...(release.createsCrds ?? []), ...ADDRESS_CRDS])] },
    {
      ...objectsRelease(RELEASE.addresses, ["cilium", "addressPools"], "workloads", objects),
      goesWith: RELEASE.cilium,
    },
  ];
}
