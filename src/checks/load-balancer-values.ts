/** The values that the load balancer controller's role, `down` and Cilium's ingress rely on. */
import { named, OPTIONAL_RELEASE, RELEASE, valueAt } from "../cluster/addons/release.js";
import { balancerTags, NLB_ANNOTATION, NLB_CLASS } from "../cluster/load-balancers.js";
import { TAG } from "../cluster/names.js";
import type { Path } from "../config/diagnostic.js";
import type { Json } from "../config/schema/chart-values.js";
import type { Subject } from "./rule.js";

/** A value's path, a test of the merged value, and what would happen otherwise. */
export type ValueConstraint = readonly [path: Path, holds: (value: Json | undefined) => boolean, otherwise: string];

const equals = (wanted: Json | undefined) => (value: Json | undefined) => value === wanted;
const isNot = (refused: Json) => (value: Json | undefined) => value !== refused;

export function controllerConstraints({ cluster, spec }: Subject): ValueConstraint[] {
  if (cluster.distribution === "talos") return [];
  const release = named(cluster.releases, OPTIONAL_RELEASE.loadBalancers);
  const tags = balancerTags(cluster.name);
  const takes = (name: string): boolean => release?.outputs?.some(({ output }) => output[0] === name) === true;
  const recognised = "the controller's role and `down` recognise the cluster's load balancers by this tag";
  const overlay: ValueConstraint = [["defaultTargetType"], isNot("ip"), "the VPC has no routes to pods"];
  const ingress: ValueConstraint[] = [
    [["loadBalancerClass"], (value) => !value || value === NLB_CLASS, `Cilium's ingress has the class ${NLB_CLASS}`],
    [["watchNamespace"], (value) => !value || value === "kube-system", "Cilium's ingress would get no address"],
    [
      ["controllerConfig", "featureGates", "EnableServiceController"],
      isNot(false),
      "Cilium's ingress would get no address",
    ],
  ];
  const cilium = named(cluster.releases, RELEASE.cilium)?.values;
  return [
    [["clusterName"], equals(cluster.name), "the controller's role covers only resources with the cluster's name"],
    [["region"], equals(cluster.aws.region), "the controller's role covers only the cluster's Region"],
    [
      ["vpcId"],
      (value) => takes("vpc_id") || (value !== undefined && value === spec.aws?.vpc?.id),
      "the controller's role covers only the cluster's VPC",
    ],
    [
      ["serviceAccount", "name"],
      equals(release?.role?.serviceAccount),
      `the controller's role is bound to the ServiceAccount ${release?.role?.serviceAccount}`,
    ],
    ...Object.entries(tags).map(([key, value]): ValueConstraint => [["defaultTags", key], equals(value), recognised]),
    [["defaultTags", TAG.owner], () => takes("owner"), recognised],
    [
      ["controllerConfig", "featureGates", "ListenerRulesTagging"],
      isNot(false),
      "the controller's role covers only listeners and rules that have the cluster's tags",
    ],
    [
      ["controllerConfig", "featureGates", "EnableRGTAPI"],
      isNot(true),
      "the controller's role may not call the tagging API",
    ],
    ...(cluster.eks ? [] : [overlay]),
    ...(valueAt(cilium, ["ingressController", "service", "loadBalancerClass"]) === NLB_CLASS ? ingress : []),
  ];
}

/** These apply to Cilium's values. */
export function ingressConstraints({ cluster }: Subject): ValueConstraint[] {
  const service = ["ingressController", "service"];
  const values = named(cluster.releases, RELEASE.cilium)?.values;
  const isOn = named(cluster.releases, OPTIONAL_RELEASE.loadBalancers)?.own;
  if (!isOn || valueAt(values, [...service, "loadBalancerClass"]) !== NLB_CLASS) return [];
  const nodePorts = "the load balancer can reach Cilium's ingress only on node ports";
  const hasClass = `a Service with the class ${NLB_CLASS} must be of type LoadBalancer`;
  return [
    [[...service, "annotations", `${NLB_ANNOTATION}nlb-target-type`], equals("instance"), nodePorts],
    [[...service, "allocateLoadBalancerNodePorts"], isNot(false), nodePorts],
    [[...service, "type"], (value) => value === undefined || value === "LoadBalancer", hasClass],
    [["ingressController", "hostNetwork", "enabled"], isNot(true), hasClass],
  ];
}
