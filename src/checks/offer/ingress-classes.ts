import { named, RELEASE, type Release } from "../../cluster/addons/release.js";
import { chartNameOf } from "../kinds/known-charts.js";
import type { OfferContext } from "./context.js";
import { fullNameOf, isInstalled, setting, textSetting, workloadsRunning } from "./providers.js";
import { inlineObjects } from "./talos-settings.js";

export interface IngressOffer {
  readonly classes: ReadonlySet<string>;
  /** Whether some controller serves an Ingress that names no class. */
  readonly hasDefault: boolean;
}

/** The controllers that an IngressClass can name, each with the name of its chart and its image. */
const CONTROLLERS = [
  ["ingress.k8s.aws/alb", "aws-load-balancer-controller"],
  ["k8s.io/ingress-nginx", "ingress-nginx"],
  ["traefik.io/ingress-controller", "traefik"],
] as const;

/** The classes of a well-known ingress controller's chart, and whether it serves Ingresses without a class. */
function classesOfChart(release: Release): { names: string[]; isDefault: boolean } | undefined {
  const text = (key: string) => textSetting(release, key);
  const offered = (name: string, ...defaultKeys: string[]) => ({
    names: [name],
    isDefault: defaultKeys.some((key) => setting(release, key) === true),
  });
  switch (chartNameOf(release)) {
    case "ingress-nginx":
      return offered(
        text("controller.ingressClassResource.name") ?? "nginx",
        "controller.ingressClassResource.default",
        "controller.watchIngressWithoutClass",
      );
    case "nginx-ingress":
      return offered(text("controller.ingressClass.name") ?? "nginx", "controller.ingressClass.setAsDefaultIngress");
    case "nginx-ingress-controller":
      return offered(
        text("ingressClassResource.name") ?? "nginx",
        "ingressClassResource.default",
        "watchIngressWithoutClass",
      );
    case "aws-load-balancer-controller":
      return offered(text("ingressClass") ?? "alb", "ingressClassConfig.default");
    case "haproxy-ingress":
      return offered(text("controller.ingressClass") ?? "haproxy", "controller.ingressClassResource.default");
    case "kubernetes-ingress":
      return offered(
        text("controller.ingressClassResource.name") ?? "haproxy",
        "controller.ingressClassResource.default",
      );
    case "kong":
      return offered(text("ingressController.ingressClass") ?? "kong");
    case "tailscale-operator":
      return offered(text("ingressClass.name") ?? "tailscale");
    case "istiod":
      return offered("istio");
    case "contour":
      return { names: [text("contour.ingressClass.name") ?? "contour"], isDefault: true };
    case "traefik":
      return { names: [text("ingressClass.name") ?? fullNameOf(release), "traefik"], isDefault: true };
    default:
      return undefined;
  }
}

export function ingressOffered(context: OfferContext): IngressOffer {
  const { cluster, objects, live } = context;
  const classes = new Set<string>();
  let hasDefault = false;
  const cilium = named(cluster.releases, RELEASE.cilium);
  if (cilium && setting(cilium, "ingressController.enabled") === true) {
    classes.add("cilium");
    hasDefault = setting(cilium, "ingressController.default") === true;
  }
  for (const { names, isDefault } of cluster.releases.flatMap((one) => classesOfChart(one) ?? [])) {
    for (const name of names) classes.add(name);
    hasDefault ||= isDefault;
  }
  const declared = [objects, live].flatMap((set) => set?.ofKind("IngressClass.networking.k8s.io") ?? []);
  const served = declared.filter(({ source, object }) => {
    const program = CONTROLLERS.find(([controller]) => controller === object.spec?.controller)?.[1];
    return (
      source.kind !== "manifest" || !program || named(cluster.releases, program)?.own || isInstalled(context, program)
    );
  });
  for (const object of [...served.map(({ written }) => written), ...inlineObjects(cluster, "IngressClass")]) {
    classes.add(object.metadata.name);
    hasDefault ||=
      Object(Object(object.metadata).annotations)["ingressclass.kubernetes.io/is-default-class"] === "true";
  }
  hasDefault ||= workloadsRunning(context, /traefik|contour|ingress-nginx/).some(({ pod }) =>
    pod.containers.some(({ image = "", args = [] }) =>
      image.includes("ingress-nginx")
        ? args.some((arg) => /^--watch-ingress-without-class(=true)?$/.test(arg))
        : /\b(traefik|contour)(:|@|$)/.test(image),
    ),
  );
  return { classes, hasDefault };
}
