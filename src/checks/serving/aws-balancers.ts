/** Services and Ingresses for which the controller of `loadBalancers` can create no working load balancer. */
import type { Service } from "kubernetes-types/core/v1.js";
import type { Ingress } from "kubernetes-types/networking/v1.js";
import { named, type Release } from "../../cluster/addons/release.js";
import { balancerZones, hasLoadBalancers, NLB_ANNOTATION, NLB_CLASS, tierOf } from "../../cluster/load-balancers.js";
import type { ContentRule, ContentSubject } from "../content.js";
import { setting, textSetting } from "../offer/providers.js";
import type { Finding } from "../rule.js";
import { BALANCER_CONTROLLER } from "./aws-controllers.js";
import type { Declared } from "./declared.js";
import { backendsOf } from "./ingress-backends.js";
import { CLASS_ANNOTATION, ingressesOf } from "./ingresses.js";
import { loadBalancersOf } from "./services.js";

const ALB_ANNOTATION = "alb.ingress.kubernetes.io/";

/** The annotations that make the controller call a service for which its role has no permissions. */
const UNGRANTED = [
  ["wafv2-acl-arn", /./, "AWS WAF"],
  ["wafv2-acl-name", /./, "AWS WAF"],
  ["waf-acl-id", /./, "AWS WAF Classic"],
  ["shield-advanced-protection", /^true$/, "AWS Shield"],
  ["auth-type", /^cognito$/, "Amazon Cognito"],
] as const;

/** A Service or an Ingress, with its annotations by the part of their names after the prefix. */
interface Frontend {
  readonly title: string;
  annotation(name: string): string | undefined;
  /** Points at an annotation, or at the object's name if it lacks that annotation. */
  at(name: string): Pick<Finding, "path" | "object">;
}

function frontendOf({ title, object, at }: Declared<Service | Ingress>, prefix: string): Frontend {
  const annotation = (name: string): string | undefined => object.metadata?.annotations?.[prefix + name];
  return {
    title,
    annotation,
    at: (name) =>
      annotation(name) === undefined ? at("metadata", "name") : at("metadata", "annotations", prefix + name),
  };
}

function* podTargets({ cluster }: ContentSubject, frontend: Frontend, key: string, value: string): Generator<Finding> {
  if (cluster.eks || frontend.annotation(key) !== value) return;
  yield {
    ...frontend.at(key),
    message: `${frontend.title} asks for pods as targets, and on kubeadm the VPC has no routes to pods`,
    hint: "Remove the annotation, so that the load balancer sends traffic to the Service's node ports.",
  };
}

function* missingSubnets(
  { spec }: ContentSubject,
  release: Release,
  frontend: Frontend,
  least: number,
): Generator<Finding> {
  const asked = frontend.annotation("scheme") ?? textSetting(release, "defaultLoadBalancerScheme");
  const scheme = asked === "internet-facing" && frontend.annotation("internal") !== "true" ? asked : "internal";
  const count = balancerZones(spec, scheme).length;
  if (count >= least || frontend.annotation("subnets") !== undefined) return;
  yield {
    ...frontend.at("scheme"),
    message: `${frontend.title} needs ${tierOf(scheme)} subnets in ${least === 1 ? "an Availability Zone" : "two Availability Zones"}, and the cluster has ${count === 0 ? "none" : "one"}`,
    hint: spec.aws?.vpc
      ? "Name more subnets in aws.vpc.subnets, or list subnets of the VPC in the controller's `subnets` annotation."
      : "Add a zone to aws.zones, or use `cilium.ingress`, whose load balancer needs only one zone.",
  };
}

function* serviceFaults(subject: ContentSubject, release: Release): Generator<Finding> {
  const own = textSetting(release, "loadBalancerClass") ?? NLB_CLASS;
  for (const service of loadBalancersOf(subject)) {
    if ((service.object.spec?.loadBalancerClass ?? own) !== own) continue;
    const frontend = frontendOf(service, NLB_ANNOTATION);
    yield* podTargets(subject, frontend, "nlb-target-type", "ip");
    yield* podTargets(subject, frontend, "type", "nlb-ip");
    yield* missingSubnets(subject, release, frontend, 1);
  }
}

function* clusterIpBackends(
  { cluster, objects }: ContentSubject,
  { title, object, namespace, at }: Declared<Ingress>,
  targetType: string | undefined,
): Generator<Finding> {
  for (const [field, { name }] of backendsOf(object)) {
    const { metadata, spec } = objects.find("Service", name, namespace)?.object ?? {};
    const wanted = metadata?.annotations?.[`${ALB_ANNOTATION}target-type`] ?? targetType;
    if (!spec || wanted === "ip" || (spec.type ?? "ClusterIP") !== "ClusterIP") continue;
    yield {
      ...at(...field, "name"),
      message: `${title} sends traffic to the node ports of the Service ${name}, which has none`,
      hint: `Give the Service \`type: NodePort\`${cluster.eks ? `, or the Ingress the annotation \`${ALB_ANNOTATION}target-type: ip\`` : ""}.`,
    };
    return;
  }
}

function* ingressFaults(subject: ContentSubject, release: Release): Generator<Finding> {
  const own = textSetting(release, "ingressClass") ?? "alb";
  const standard = setting(release, "ingressClassConfig.default") === true ? own : undefined;
  for (const ingress of ingressesOf(subject)) {
    const { metadata, spec } = ingress.object;
    if ((spec?.ingressClassName ?? metadata?.annotations?.[CLASS_ANNOTATION] ?? standard) !== own) continue;
    const frontend = frontendOf(ingress, ALB_ANNOTATION);
    const byClass = (key: string) => setting(release, `ingressClassParams.spec.${key}`);
    const targetType =
      byClass("targetType") ?? frontend.annotation("target-type") ?? setting(release, "defaultTargetType");
    yield* podTargets(subject, frontend, "target-type", "ip");
    yield* clusterIpBackends(subject, ingress, String(targetType));
    if (!byClass("subnets") && !byClass("scheme")) yield* missingSubnets(subject, release, frontend, 2);
    for (const [key, pattern, service] of subject.spec.aws?.extraTofu ? [] : UNGRANTED)
      if (pattern.test(frontend.annotation(key) ?? ""))
        yield {
          ...frontend.at(key),
          message: `${frontend.title} uses ${service}, for which the controller's role has no permissions`,
          hint: `Give local.role_names["load-balancers"] a policy in aws.extraTofu${service === "AWS Shield" ? ", and set `enableShield: true` in loadBalancers.values" : ""}.`,
        };
  }
}

export const awsBalancerRule: ContentRule = {
  id: "load-balancers/unserved",
  severity: "warning",
  explanation:
    "The AWS Load Balancer Controller reports what it cannot do only in an object's events. Pods can be targets only on EKS, and other targets need node ports. An Application Load Balancer needs subnets in two Availability Zones. The controller's role has no permissions for WAF, Shield or Cognito.",
  *find(subject) {
    const release = hasLoadBalancers(subject.cluster) && named(subject.cluster.releases, BALANCER_CONTROLLER);
    if (!release) return;
    for (const fault of [...serviceFaults(subject, release), ...ingressFaults(subject, release)])
      yield { ...fault, reads: [["loadBalancers"], ["aws"]] };
  },
};
