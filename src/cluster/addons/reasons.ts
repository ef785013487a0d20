import { RELEASE } from "./release.js";

type Reasons = Readonly<Record<string, string>>;

const each = (keys: string, reason: string): Reasons => Object.fromEntries(keys.split(" ").map((key) => [key, reason]));

const IN_THE_REGION = "One outlying zone cannot reach another, and each can lose its link to the Region.";
const CHOSEN = "The file asks for it, or leaves it off.";

const EBS: Reasons = {
  "controller.extraVolumeTags": "The driver's rights reach only what has the cluster's tag.",
  "controller.affinity": IN_THE_REGION,
  "controller.region": "It then needs no metadata to start.",
  "controller.replicaCount": "At most one for each control plane.",
  ...each("controller.nodeSelector controller.tolerations", "The control plane's role has the driver's rights."),
  "node.metadataSources": "Instance metadata does not answer a pod.",
  "node.enableWindows": "No node runs Windows.",
};

/** Why Keelson sets what it sets: by release or add-on, and then by the start of a value's path. */
export const REASONS: Readonly<Record<string, Reasons | undefined>> = {
  [RELEASE.cloudController]: {
    "image.tag": "It follows Kubernetes' minor.",
    args: "Only its node controllers run. Routes are Cilium's, and load balancers are edges.",
    ...each("hostNetworking env tolerations", "It runs before there is a pod network, on nodes that are not Ready."),
  },
  [RELEASE.cilium]: {
    kubeProxyReplacement: "The cluster has no kube-proxy.",
    ...each("k8sServiceHost k8sServicePort", "Without kube-proxy, the API's Service works only once Cilium runs."),
    ...each(
      "ipam routingMode tunnelProtocol ipv4NativeRoutingCIDR eni.enabled",
      "Pods get their addresses from the range that the file gives them. On EKS that is the VPC's, so that the control plane reaches webhooks.",
    ),
    ...each("eni.eniTags eni.gcTags", "The operator then clears away only this cluster's interfaces."),
    "eni.subnetIDsFilter": "In a shared VPC, it would take addresses from any subnet.",
    ...each(
      "enableIPv4Masquerade egressMasqueradeInterfaces",
      "A pod has no public address. Without a NAT gateway it leaves by its node's.",
    ),
    MTU: "The largest packet that passes between all of the cluster's zones.",
    socketLB: "Otherwise Cilium picks each Service's pod before Linkerd can.",
    ...each("ingressController hubble.relay.enabled hubble.ui.enabled l2announcements", CHOSEN),
    "hubble.tls": "The certificates then renew themselves, and are the same at each render.",
    ...each(
      "rollOutCiliumPods envoy.rollOutPods operator.rollOutPods hubble.relay.rollOutPods hubble.ui.rollOutPods",
      "A changed setting then reaches running pods.",
    ),
    "operator.replicas": "Its replicas must be on different nodes.",
    "operator.affinity": IN_THE_REGION,
    securityContext: "Talos lets no pod load a kernel module.",
    cgroup: "Talos has mounted it.",
    devices: "A guest's one interface has one of these names.",
    k8sClientRateLimit: "Each announced Service renews a lease every five seconds.",
  },
  [RELEASE.terminationHandler]: {
    daemonsetNodeSelector: "Only Spot machines are interrupted.",
    ...each("enableSpotInterruptionDraining enableRebalanceDraining", "A node is drained before AWS ends it."),
    emitKubernetesEvents: "An interruption then shows on its Node.",
  },
  [RELEASE.edges]: { objects: "What the edges' agents may read and write." },
  [RELEASE.addresses]: { objects: "The file's address pools, and the policy that announces them." },
  [RELEASE.ebsDriver]: EBS,
  [RELEASE.storage]: { objects: "An encrypted default class that works on every node." },
  [RELEASE.linkerdCrds]: { installGatewayAPI: "A release of its own brings the version that Linkerd recommends." },
  [RELEASE.linkerd]: {
    clusterNetworks: "The proxy looks up only destinations within these.",
    nodeAffinity: IN_THE_REGION,
    ...each(
      "disableHeartBeat heartbeatSchedule heartbeatResources prometheusUrl",
      "The heartbeat sends figures to a third party, so it runs only when the file asks for it.",
    ),
    ...each(
      "highAvailability controllerReplicas enablePodAntiAffinity enablePodDisruptionBudget deploymentStrategy webhookFailurePolicy proxy.resources identityResources controllerResources destinationResources proxyInjectorResources spValidatorResources",
      "What Linkerd recommends for production, which `ha` asks for.",
    ),
  },
  coredns: { affinity: IN_THE_REGION },
};

/** `path` is dotted. */
export function reasonFor(release: string, path: string): string | undefined {
  return Object.entries(REASONS[release] ?? {}).find(([start]) => `${path}.`.startsWith(`${start}.`))?.[1];
}
