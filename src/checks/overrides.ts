import { EKS_API_PORT } from "../catalog/eks.js";
import { API_PORT } from "../catalog/kubernetes.js";
import { mtuOf, VPC_MTU } from "../catalog/outlying-zones.js";
import { operatorNodes } from "../cluster/addons/cilium.js";
import { linkerdSettings } from "../cluster/addons/linkerd.js";
import { API_HOST, named, RELEASE, valueAt } from "../cluster/addons/release.js";
import { Cidr } from "../spec/cidr.js";
import type { Json } from "../spec/schema/chart-values.js";
import type { Finding, Rule, Subject } from "./rule.js";

/** A value that another layer relies on: its path, what it may be once the user's values are merged in, and why. */
type Constraint = readonly [path: string, holds: (value: Json | undefined) => boolean, otherwise: string];

const is =
  (...allowed: (string | number | boolean | undefined)[]) =>
  (value: Json | undefined): boolean =>
    allowed.map(String).includes(String(value ?? undefined));
const isOff = is(false, undefined);
const isOn = is(true, undefined);
const isUnset = (value: Json | undefined): boolean => value === undefined;

function overlayConstraints(values: Json | undefined): Constraint[] {
  return [
    ["k8sServicePort", is(API_PORT), `the API listens on ${API_PORT}`],
    ["ipam.mode", is("kubernetes"), "pods would get addresses from outside network.pods"],
    ["enableIPv4Masquerade", isOn, "the VPC drops packets from pod addresses"],
    ["autoDirectNodeRoutes", isOff, "Cilium does not start with that and an overlay"],
    ["loadBalancer.mode", is("snat", undefined), "direct server return does not work over VXLAN"],
    [
      "encryption.enabled",
      (value) => isOff(value) || valueAt(values, ["encryption", "type"]) === "wireguard",
      "the security groups admit WireGuard, and not IPsec",
    ],
    ["eni.enabled", isOff, "the nodes have no right to manage network interfaces"],
    ["routingMode", is("tunnel"), "the VPC has no routes to pods"],
    ["tunnelProtocol", is("vxlan"), "the control plane's security group admits only VXLAN"],
    ["tunnelPort", is(8472, 0, undefined), "the control plane's security group admits the overlay only on 8472"],
  ];
}

function eksConstraints({ cluster, spec }: Subject): Constraint[] {
  const webhooks = `EKS's control plane could not reach ${spec.linkerd ? "Linkerd's webhooks" : "webhooks"} outside the VPC's addresses`;
  const exposed = cluster.pools.some(({ tier }) => tier === "public");
  return [
    ["k8sServicePort", is(EKS_API_PORT), `the API listens on ${EKS_API_PORT}`],
    ["routingMode", is("native"), webhooks],
    ["ipam.mode", is("eni"), webhooks],
    ["eni.enabled", is(true), webhooks],
    ["enableIPv4Masquerade", (value) => !exposed || is(true)(value), "pods in a public subnet would have no way out"],
    [
      "loadBalancer.mode",
      is("snat", undefined),
      "the VPC drops answers from an address that the interface does not have",
    ],
    [
      "serviceAccounts.operator.name",
      is("cilium-operator", undefined),
      "the operator's IAM role is bound to that name",
    ],
  ];
}

function ciliumConstraints(subject: Subject): Constraint[] {
  const { cluster, spec } = subject;
  const values = named(cluster.releases, RELEASE.cilium)?.values;
  const mtu = mtuOf(cluster.pools.flatMap(({ zones }) => zones));
  const withLinkerd: Constraint[] = [
    [
      "socketLB.hostNamespaceOnly",
      is(true),
      "Cilium would pick a pod for each Service first, and bypass Linkerd's balancing",
    ],
    [
      "extraConfig.bpf-lb-sock-hostns-only",
      is(true, undefined),
      "it would undo socketLB.hostNamespaceOnly, which Linkerd needs",
    ],
    [
      "gatewayAPI.enabled",
      isOff,
      "Cilium's gateway needs newer Gateway API CRDs than Linkerd works with; use cilium.ingress",
    ],
  ];
  return [
    ["kubeProxyReplacement", is(true), "the cluster has no kube-proxy, so no Service would work"],
    ["k8sServiceHost", is(API_HOST), "Cilium must reach the API by its internal name"],
    ...(cluster.eks ? eksConstraints(subject) : overlayConstraints(values)),
    ["ipv4.enabled", isOn, "the cluster's ranges are IPv4"],
    ["ipv6.enabled", isOff, "the nodes have no IPv6 range"],
    ["cni.chainingMode", (value) => value !== "aws-cni", "there is no other network to chain to"],
    ["operator.enabled", isOn, "without the operator there are no CRDs, and no agent starts"],
    ["l7Proxy", (value) => isOn(value) || !spec.cilium?.ingress, "the ingress controller needs it"],
    [
      "hubble.enabled",
      (value) => isOn(value) || isOff(valueAt(values, ["hubble", "relay", "enabled"])),
      "the relay needs it",
    ],
    ...["kube-proxy-replacement", "ipam", "routing-mode", "tunnel-protocol", "tunnel-port", "mtu"].map(
      (key): Constraint => [`extraConfig.${key}`, isUnset, "it would replace a setting that the other layers rely on"],
    ),
    // With none, Cilium takes each node's own, and those in the Region have the larger.
    ["MTU", (value) => (Number(value) || VPC_MTU) <= mtu, `the VPC drops packets over ${mtu} bytes`],
    ["l2announcements.enabled", isOff, "a VPC carries no L2 announcements"],
    [
      "operator.replicas",
      (value) => Number(value ?? 2) <= operatorNodes(cluster),
      "there are too few nodes to give each replica its own",
    ],
    [
      "hubble.tls.auto.method",
      is("cronJob", "certmanager"),
      "only cronJob and certmanager renew Hubble's certificates",
    ],
    ...(spec.linkerd ? withLinkerd : []),
  ];
}

function linkerdConstraints({ cluster: { network }, spec }: Subject): Constraint[] {
  const covers = (value: Json | undefined): boolean => {
    const ranges = String(value)
      .split(",")
      .map((text) => Cidr.parse(text.trim()));
    return [network.pods, network.services].every((own) =>
      ranges.some((range) => range instanceof Cidr && range.contains(own)),
    );
  };
  const made = "Keelson makes and renews Linkerd's certificates";
  const webhooks = ["proxyInjector", "profileValidator", "policyValidator"].flatMap((webhook) =>
    ["crtPEM", "keyPEM", "caBundle", "injectCaFrom", "injectCaFromSecret"].map((key) => `${webhook}.${key}`),
  );
  const external = [
    "identity.externalCA",
    "proxyInjector.externalSecret",
    "profileValidator.externalSecret",
    "policyValidator.externalSecret",
  ];
  const heartbeat = linkerdSettings(spec)?.heartbeat?.enabled ?? false;
  return [
    ["clusterNetworks", covers, `Linkerd would not discover pods (${network.pods}) and Services (${network.services})`],
    ["clusterDomain", is("cluster.local", undefined), "the cluster's domain is cluster.local"],
    ["identityTrustDomain", is("cluster.local", "", undefined), "the issuer is made for cluster.local"],
    ["cniEnabled", isOff, "Linkerd's CNI plugin is not installed, so no meshed pod would start"],
    ["installGatewayAPI", isOff, "the Gateway API CRDs can have only one owner, which is the release gateway-api"],
    ["disableHeartBeat", is(!heartbeat), "linkerd.heartbeat.enabled decides that"],
    ["identity.issuer.scheme", is("linkerd.io/tls", undefined), made],
    ...["identityTrustAnchorsPEM", "identity.issuer.tls", ...webhooks].map((path): Constraint => [path, isUnset, made]),
    ...external.map((path): Constraint => [path, isOff, made]),
  ];
}

function* broken(
  { cluster }: Subject,
  name: string,
  written: Json | undefined,
  constraints: readonly Constraint[],
): Generator<Finding> {
  const release = named(cluster.releases, name);
  for (const [dotted, holds, otherwise] of constraints) {
    const path = dotted.split(".");
    if (!release || holds(valueAt(release.values, path))) continue;
    // A null or a scalar further up removes the value too.
    const overridden = path.filter((_, index) => valueAt(written, path.slice(0, index + 1)) !== undefined);
    yield {
      path: [...release.path, "values", ...overridden],
      message: `${dotted} cannot be overridden like this: ${otherwise}`,
      hint: "Remove it. Keelson sets what the other layers need.",
      reads: [["network"], ["linkerd", "heartbeat"]],
    };
  }
}

export const overrideRules: readonly Rule[] = [
  {
    id: "values/breaks-layer",
    severity: "error",
    explanation:
      "Some of Cilium's and Linkerd's values must agree with the network, the security groups, kubeadm or each other. Helm would install any value, and the fault would show only in traffic.",
    *find(subject) {
      const [cilium, linkerd] = [subject.spec.cilium?.values, linkerdSettings(subject.spec)?.values];
      if (cilium) yield* broken(subject, RELEASE.cilium, cilium, ciliumConstraints(subject));
      if (linkerd) yield* broken(subject, RELEASE.linkerd, linkerd, linkerdConstraints(subject));
    },
  },
];
