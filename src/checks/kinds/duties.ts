/** The duties that only one program in a cluster may have, and how to recognise a program that takes one on. */
import { named, OPTIONAL_RELEASE, RELEASE } from "../../cluster/addons/release.js";
import { hasLoadBalancers } from "../../cluster/load-balancers.js";
import type { Cluster } from "../../cluster/model.js";
import { holds } from "./conditions.js";

export interface Duty {
  /** A clause that says who has the duty already. */
  readonly holder: string;
  readonly advice: string;
  /** The charts and EKS add-ons that take the duty on, each with the condition on its values. */
  readonly charts: Readonly<Record<string, string>>;
  /** Matches the image, without its tag, or the name of a DaemonSet that takes the duty on, after a slash. */
  readonly images?: RegExp;
  /** A workload with an argument that matches keeps out of the way. */
  readonly unlessArgument?: RegExp;
  /** Helm refuses a second copy of these charts from this repository, because their cluster-wide objects have fixed names. */
  readonly refused?: { readonly repository: RegExp; readonly charts: readonly string[] };
}

const always = (names: string): Record<string, string> => Object.fromEntries(names.split(" ").map((one) => [one, ""]));

/** Whether a patch turns the distribution's CoreDNS off. */
export function hasOwnDns(cluster: Cluster): boolean {
  if (cluster.distribution === "eks") return true;
  const { patches } = cluster.distribution === "talos" ? cluster.controlPlane : cluster;
  return !patches.some(({ text }) => /addon\/coredns|dns\W+(value\W+)?disabled\W+(value\W+)?true/i.test(text));
}

function ciliumDuties(cluster: Cluster): (Duty | false)[] {
  const cilium = named(cluster.releases, RELEASE.cilium) ?? { values: {} };
  return [
    {
      holder: "Keelson installs Cilium itself",
      advice: "configure Cilium under the key `cilium`",
      // The chart also installs the pre-flight check for an upgrade, or only Hubble's UI.
      charts: { cilium: "agent? !preflight.enabled" },
      images: /\/cilium\/(cilium|operator(-generic|-aws)?)$/,
      unlessArgument: /preflight|\/tmp\/ready/,
      refused: { repository: /helm\.cilium\.io|quay\.io\/cilium/, charts: ["cilium"] },
    },
    holds("!cni.chainingMode|cni.chainingMode=none", cilium) && {
      holder: "Cilium is the cluster's pod network",
      advice: "let Cilium connect the pods and enforce NetworkPolicies",
      charts: always(
        "flannel calico tigera-operator canal rke2-canal aws-vpc-cni antrea kube-ovn kube-router weave-net",
      ),
      images:
        /\/(flannel|flannelcni-flannel|calico\/node|tigera\/operator|weave-kube|amazon-k8s-cni|kube-router|kindnetd|antrea-(agent-)?ubuntu|kube-ovn|aws-node|calico-node|kube-flannel(-ds)?)$/,
    },
    holds("kubeProxyReplacement=true", cilium) && {
      holder: "Cilium replaces kube-proxy",
      advice: "let Cilium balance the Services",
      charts: always("kube-proxy"),
      images: /\/kube-proxy(-amd64|-arm64)?$/,
    },
    named(cluster.releases, RELEASE.addresses) !== undefined &&
      holds("!defaultLBServiceIPAM=none", cilium) && {
        holder: "Cilium hands out and announces load-balancer addresses, from cilium.addressPools",
        advice: "use Cilium's pools, or else remove cilium.addressPools",
        charts: {
          metallb: "!loadBalancerClass",
          "kube-vip": "!env.lb_class_only=true !env.svc_enable=false",
          ...always("kube-vip-cloud-provider purelb openelb"),
        },
        images: /\/(metallb\/(speaker|controller)|kube-vip-cloud-provider|purelb\/(allocator|lbnodeagent))$/,
        unlessArgument: /--lb-class/,
      },
  ];
}

function awsDuties(cluster: Cluster): (Duty | false)[] {
  const has = (name: string): boolean => named(cluster.releases, name) !== undefined;
  return [
    has(RELEASE.storage) && {
      holder: "`storage: true` installs the EBS driver",
      advice: "use the driver that Keelson installs",
      charts: { [RELEASE.ebsDriver]: "!nodeComponentOnly" },
      images: /\/aws-ebs-csi-driver$/,
      refused: { repository: /kubernetes-sigs\.github\.io/, charts: [RELEASE.ebsDriver] },
    },
    cluster.distribution !== "talos" && {
      holder: `${cluster.eks ? "EKS runs" : "Keelson installs"} the AWS cloud controller itself`,
      advice: "use `loadBalancers` or an edge if you need load balancers",
      charts: always(RELEASE.cloudController),
      images: /\/provider-aws\/cloud-controller-manager$/,
    },
    hasLoadBalancers(cluster) && {
      holder: "`loadBalancers` installs the AWS Load Balancer Controller",
      advice: "configure the controller under the key `loadBalancers`",
      // `load-balancers/second-copy` reports a chart.
      charts: {},
      images: /\/aws-(load-balancer|alb-ingress)-controller$/,
    },
    has(RELEASE.terminationHandler) && {
      holder: "Keelson installs the termination handler for a Spot pool",
      advice: "let Keelson's handler drain interrupted nodes",
      charts: always(RELEASE.terminationHandler),
      images: /\/aws-node-termination-handler$/,
    },
    cluster.distribution !== "talos" &&
      !!cluster.autoscaler && {
        holder: "`autoscaler` installs the Cluster Autoscaler",
        advice: "configure the autoscaler under `autoscaler.values`, or else remove `autoscaler`",
        charts: always(OPTIONAL_RELEASE.autoscaler),
        images: /\/cluster-autoscaler$/,
      },
    cluster.distribution !== "talos" &&
      cluster.pools.some(({ devicePlugin }) => devicePlugin) && {
        holder: "Keelson installs NVIDIA's device plugin for a GPU pool",
        advice: "use Keelson's plugin, or else write `devicePlugin: false`",
        charts: { [OPTIONAL_RELEASE.devicePlugin]: "devicePlugin.enabled?", "gpu-operator": "devicePlugin.enabled?" },
        images: /\/nvidia\/k8s-device-plugin$/,
      },
  ];
}

/** EKS add-ons of which a cluster can run only one copy. Each has a chart of the same name. */
const SINGLE_ADDONS = /^(metrics-server|cert-manager|snapshot-controller|eks-pod-identity-agent|aws-\S+-csi-driver)$/;

export function dutiesOf(cluster: Cluster): Duty[] {
  const meshed = named(cluster.releases, RELEASE.linkerd) !== undefined;
  const linkerd = [RELEASE.linkerd, RELEASE.linkerdCrds];
  const duties: (Duty | false)[] = [
    ...ciliumDuties(cluster),
    ...awsDuties(cluster),
    meshed && {
      holder: "Keelson installs Linkerd itself",
      advice: "configure Linkerd under the key `linkerd`",
      charts: always(`${linkerd.join(" ")} linkerd2 linkerd-enterprise-control-plane linkerd-enterprise-crds`),
      refused: { repository: /helm\.linkerd\.io/, charts: linkerd },
    },
    meshed && {
      holder: "Keelson installs the Gateway API's CRDs for Linkerd",
      advice: "add only the CRDs that Keelson's release gateway-api lacks",
      charts: {
        ...always("gateway-api gateway-api-crds"),
        "gateway-crds-helm": "crds.gatewayAPI.enabled",
        "traefik-crds": "gatewayAPI|gatewayAPIExperimental",
      },
    },
    cluster.releases.some(({ own, name }) => own && name === OPTIONAL_RELEASE.metrics) && {
      holder: "`metrics` installs metrics-server",
      advice: "configure metrics-server under `metrics.values`",
      charts: { "metrics-server": "apiService.create?" },
      images: /\/metrics-server(-a[mr]\w+)?$/,
      refused: { repository: /kubernetes-sigs\.github\.io/, charts: ["metrics-server"] },
    },
    named(cluster.releases, OPTIONAL_RELEASE.certificates)?.own === true && {
      holder: "`certificates` installs cert-manager",
      advice: "configure cert-manager under certificates.values",
      // `certificates/second-copy` reports a chart.
      charts: {},
      images: /\/cert-manager-controller$/,
    },
    named(cluster.releases, OPTIONAL_RELEASE.dns)?.own === true && {
      holder: "`dns` installs external-dns",
      advice: "configure external-dns under dns.values",
      // `dns/second-copy` reports a chart.
      charts: {},
      images: /\/external-dns$/,
      unlessArgument: /--(domain-filter|zone-id-filter|exclude-domains)|--provider[= ](?!aws\b)/,
    },
    hasOwnDns(cluster) && {
      holder: `${{ eks: "EKS", kubeadm: "kubeadm", talos: "Talos" }[cluster.distribution]} installs CoreDNS as the cluster's DNS`,
      advice: "use that, or set `isClusterService: false` for a name server with another purpose",
      charts: { coredns: "isClusterService?" },
    },
    ...(cluster.eks?.addons ?? []).map(
      ({ name }): Duty | false =>
        SINGLE_ADDONS.test(name) && {
          holder: `EKS installs the add-on ${name}`,
          advice: `configure the add-on under eks.addons.${name}`,
          charts: { [name]: "!nodeComponentOnly" },
        },
    ),
  ];
  return duties.filter((duty) => duty !== false);
}
