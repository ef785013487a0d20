/** What serves Services, Ingresses and metrics. */
import { named, OPTIONAL_RELEASE, RELEASE } from "../../cluster/addons/release.js";
import { classOf } from "../../cluster/edges.js";
import { hasLoadBalancers, NLB_CLASS } from "../../cluster/load-balancers.js";
import type { Edge } from "../../cluster/model.js";
import { chartsNamed } from "../kinds/known-charts.js";
import { type AddressOffer, addressesOffered } from "./address-pools.js";
import type { OfferContext } from "./context.js";
import { type IngressOffer, ingressOffered } from "./ingress-classes.js";
import { isInstalled, setting, textSetting } from "./providers.js";

/**
 * What gives a Service of type LoadBalancer its address. `eks` is the service controller in EKS's control plane, and
 * `controller` is that of `loadBalancers`, or one that the user installed.
 */
export type Balancer = Edge | "cilium" | "eks" | "controller";

export type MetricsApi = "metrics.k8s.io" | "custom.metrics.k8s.io" | "external.metrics.k8s.io";

export interface ServingOffer {
  readonly ingress: IngressOffer;
  readonly addresses: AddressOffer;
  /** By load balancer class. The empty class stands for Services that name none. */
  readonly balancers: ReadonlyMap<string, Balancer>;
  readonly metricsApis: ReadonlySet<MetricsApi>;
}

const L2_CLASS = "io.cilium/l2-announcer";

function balancersOf(context: OfferContext, { pools, hasL2, hasBgp }: AddressOffer): Map<string, Balancer> {
  const { cluster, live } = context;
  const cilium = named(cluster.releases, RELEASE.cilium) ?? { values: {} };
  const balancers = new Map<string, Balancer>();
  if (cluster.eks) balancers.set("", "eks");
  for (const { object } of live?.ofKind("Service") ?? []) {
    const name = object.spec?.loadBalancerClass ?? "";
    if (object.status?.loadBalancer?.ingress?.length && !balancers.has(name)) balancers.set(name, "controller");
  }
  const defaultIpam = textSetting(cilium, "defaultLBServiceIPAM") ?? "lbipam";
  if (pools.length > 0 && setting(cilium, "enableLBIPAM") !== false) {
    if (defaultIpam === "lbipam") balancers.set("", "cilium");
    if (hasL2) balancers.set(L2_CLASS, "cilium");
    if (hasBgp) balancers.set("io.cilium/bgp-control-plane", "cilium");
  }
  if (setting(cilium, "nodeIPAM.enabled") === true) {
    balancers.set("io.cilium/node", "controller");
    if (defaultIpam === "nodeipam") balancers.set("", "controller");
  }
  for (const [name, ownClass] of [
    ["aws-load-balancer-controller", NLB_CLASS],
    ["metallb", ""],
    ["kube-vip", "kube-vip.io/kube-vip-class"],
  ] as const) {
    if (!isInstalled(context, name)) continue;
    const [release = { values: {} }] = chartsNamed(cluster, name);
    balancers.set(textSetting(release, "loadBalancerClass") ?? ownClass, "controller");
    // AWS's controller takes Services without a class through its webhook, or by their annotations.
    if (name !== "metallb") balancers.set("", "controller");
  }
  const own = hasLoadBalancers(cluster) && named(cluster.releases, OPTIONAL_RELEASE.loadBalancers);
  if (own) balancers.set(textSetting(own, "loadBalancerClass") ?? NLB_CLASS, "controller");
  if (own && setting(own, "enableServiceMutatorWebhook") !== false) balancers.set("", "controller");
  if (chartsNamed(cluster, "tailscale-operator").length > 0) balancers.set("tailscale", "controller");
  if (cluster.distribution !== "talos") for (const edge of cluster.edges) balancers.set(classOf(edge.name), edge);
  return balancers;
}

function metricsApisOf(context: OfferContext): Set<MetricsApi> {
  const { cluster, objects, live } = context;
  const registered = [objects, live].flatMap((set) => set?.ofKind("APIService.apiregistration.k8s.io") ?? []);
  const apis = new Set(registered.map(({ name }) => name.replace(/^\w+\./, "") as MetricsApi));
  if (named(cluster.releases, OPTIONAL_RELEASE.metrics)?.own || isInstalled(context, "metrics-server"))
    apis.add("metrics.k8s.io");
  if (chartsNamed(cluster, "keda", "datadog").length > 0) apis.add("external.metrics.k8s.io");
  for (const adapter of chartsNamed(cluster, "prometheus-adapter")) {
    apis.add("custom.metrics.k8s.io");
    if (setting(adapter, "rules.external") || setting(adapter, "rules.existing")) apis.add("external.metrics.k8s.io");
    if (setting(adapter, "rules.resource")) apis.add("metrics.k8s.io");
  }
  return apis;
}

export function servingOffered(context: OfferContext): ServingOffer {
  const addresses = addressesOffered(context);
  return {
    ingress: ingressOffered(context),
    addresses,
    balancers: balancersOf(context, addresses),
    metricsApis: metricsApisOf(context),
  };
}
