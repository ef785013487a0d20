import type { Ingress } from "kubernetes-types/networking/v1.js";
import { named, RELEASE, valueAt } from "../../cluster/addons/release.js";
import { hasLoadBalancers } from "../../cluster/load-balancers.js";
import { closest, listOf, quote } from "../../words.js";
import type { ContentRule, ContentSubject } from "../content.js";
import { chartsNamed } from "../kinds/known-charts.js";
import { isUsers } from "../objects/objects.js";
import { at, describe } from "../objects/placed.js";
import { setting } from "../offer/providers.js";
import type { Finding } from "../rule.js";
import { blocksNamed, isTemplated, keyIn, stringsIn, textOf } from "./chart-values.js";
import { type Declared, declaredBy, declaredIn } from "./declared.js";

const KIND = "Ingress.networking.k8s.io";
export const CLASS_ANNOTATION = "kubernetes.io/ingress.class";

export function ingressesOf({ objects, offer }: ContentSubject): Declared<Ingress>[] {
  const inValues = blocksNamed(offer.unrendered, /^ingress$/).flatMap((block) => {
    const key = keyIn(block, "ingressClassName", "className", "ingressClass", "class");
    const { enabled, annotations, [key]: name } = block.values;
    // Under a NetworkPolicy's values, `ingress` is a direction of traffic.
    if (enabled !== true || isTemplated(name) || /policy|policies/i.test(block.keys.join())) return [];
    const ingress = { metadata: { annotations: stringsIn(annotations) }, spec: { ingressClassName: textOf(name) } };
    return declaredIn<Ingress>(block, "Ingress", ingress, { ingressClassName: [key] });
  });
  return [...inValues, ...objects.ofKind(KIND).filter(isUsers).map(declaredBy)];
}

function classFault({ cluster, offer }: ContentSubject, { title, object, at }: Declared<Ingress>): Finding | undefined {
  const { classes, hasDefault } = offer.serving().ingress;
  const written = object.spec?.ingressClassName;
  const name = written ?? object.metadata?.annotations?.[CLASS_ANNOTATION];
  if (name === undefined ? hasDefault : classes.has(name) || isTemplated(name)) return undefined;
  const advice =
    name === "alb" && cluster.distribution !== "talos" && !hasLoadBalancers(cluster)
      ? "Set `loadBalancers: true`."
      : classes.size > 0
        ? `Set ingressClassName to ${(name && closest(name, classes)) || listOf([...classes].slice(0, 5), "or")}.`
        : "Set `cilium.ingress: true` and use the class cilium, or install an ingress controller as a chart.";
  if (name === undefined)
    return {
      ...at("spec", "ingressClassName"),
      message: `${title} names no class, and ${classes.size > 0 ? "no class is the default" : "there is no ingress controller"}`,
      hint: `${advice} ${offer.mayExistElsewhere("a default class")}`,
    };
  return {
    ...(written === undefined ? at("metadata", "annotations", CLASS_ANNOTATION) : at("spec", "ingressClassName")),
    message: `${title} has the class ${quote(name)}, which no ingress controller serves`,
    hint: `${advice} ${offer.mayExistElsewhere("the class")}`,
  };
}

/** The charts that create a GatewayClass while they run, or by default, each with the class's name. */
const GATEWAY_CHARTS = [
  ["istiod", "istio"],
  ["traefik", "traefik"],
  ["nginx-gateway-fabric", "nginx"],
  ["kgateway", "kgateway"],
] as const;

function* gatewayFaults({ cluster, objects, offer }: ContentSubject): Generator<Finding> {
  for (const placed of objects.ofKind("Gateway.gateway.networking.k8s.io").filter(isUsers)) {
    const name = textOf(valueAt(placed.object, ["spec", "gatewayClassName"]));
    const cilium = named(cluster.releases, RELEASE.cilium);
    const isServed =
      name === "cilium"
        ? cilium && setting(cilium, "gatewayAPI.enabled") === true
        : [objects, offer.live].some((set) => set?.has("GatewayClass.gateway.networking.k8s.io", name ?? "")) ||
          GATEWAY_CHARTS.some(([chart, own]) => name?.startsWith(own) && chartsNamed(cluster, chart).length > 0);
    if (!name || isServed) continue;
    yield {
      ...at(placed, "spec", "gatewayClassName"),
      message: `${describe(placed)} has the class ${quote(name)}, which no controller serves`,
      hint:
        name === "cilium"
          ? "Set `gatewayAPI.enabled: true` in cilium.values, or use an Ingress."
          : "Add the GatewayClass and its controller. This is no mistake if they are installed by other means.",
    };
  }
}

/** Talos has the rule cilium/no-address-pool for this, and EKS gives the controller's Service a load balancer. */
function* addressFaults({ cluster, spec, offer }: ContentSubject): Generator<Finding> {
  const { ingress, values } = spec.cilium ?? {};
  if (cluster.distribution !== "kubeadm" || !ingress || values?.ingressController) return;
  if ((ingress !== true && ingress.edge !== undefined) || offer.serving().balancers.has("")) return;
  yield {
    path: ["cilium", "ingress"],
    atKey: true,
    message: "Cilium's ingress controller gets no address, so Ingresses are reachable only on its node ports",
    hint: `Set \`loadBalancers: true\`, or name an edge in cilium.ingress.edge. ${offer.mayExistElsewhere("a load balancer controller")}`,
  };
}

export const ingressRule: ContentRule = {
  id: "ingress/no-controller",
  severity: "warning",
  explanation:
    "An Ingress or a Gateway has an effect only when a controller serves its class, or the default class if it names none. On kubeadm, Cilium's controller also needs `loadBalancers` or an edge to be reached.",
  *find(subject) {
    const ingresses = ingressesOf(subject);
    const faults = ingresses.flatMap((ingress) => classFault(subject, ingress) ?? []);
    if (ingresses.length > 0) faults.push(...addressFaults(subject));
    for (const fault of [...faults, ...gatewayFaults(subject)]) yield { ...fault, reads: [["cilium"], ["charts"]] };
  },
};
