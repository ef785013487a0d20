/** The upstream charts that Keelson installs. */
import { byMinorNumber, type ChartRelease, minorOf, RELEASES } from "./releases.js";

export interface Product {
  readonly title: string;
  readonly repository: string;
  readonly defaultLine: string;
  /** The release lines that Keelson knows, by the product's minor version, oldest first. */
  readonly lines: ReadonlyMap<string, ChartRelease>;
  /** The lines that Keelson's values are tested with, and that `chart-keys.generated.ts` describes in this order. */
  readonly tested: readonly string[];
}

export const CILIUM: Product = {
  title: "Cilium",
  repository: "https://helm.cilium.io",
  defaultLine: "1.20",
  lines: new Map(Object.entries(RELEASES.cilium)),
  tested: ["1.18", "1.19", "1.20"],
};

/**
 * Linkerd's open-source charts are its edge releases, numbered by date. Each Linkerd minor maps to one such release.
 */
export const LINKERD: Product = {
  title: "Linkerd",
  repository: "https://helm.linkerd.io/edge",
  defaultLine: "2.20",
  lines: new Map(Object.entries(RELEASES.linkerd)),
  tested: ["2.19", "2.20"],
};

/** The Linkerd project's list of its minor versions and their edge releases. */
export const LINKERD_VERSIONS = "https://raw.githubusercontent.com/linkerd/website/main/linkerd.io/data/versions.yaml";

/** Whether this is a Linkerd minor that is newer than the catalog, so that only upstream knows its chart. */
export function isNewerLinkerd(version: string): boolean {
  return /^2\.\d+$/.test(version) && [...LINKERD.lines.keys()].every((line) => minorOf(line) < minorOf(version));
}

/** The minor that a chart version belongs to, if Keelson knows it. */
export function lineOf(product: Product, chart: string): string | undefined {
  return [...product.lines].find(([line, known]) => known.chart === chart || chart.startsWith(`${line}.`))?.[0];
}

export const TERMINATION_HANDLER = {
  repository: "oci://public.ecr.aws/aws-ec2/helm",
  version: RELEASES.charts["aws-node-termination-handler"],
} as const;

export const EBS_DRIVER = {
  repository: "https://kubernetes-sigs.github.io/aws-ebs-csi-driver",
  version: RELEASES.charts["aws-ebs-csi-driver"],
} as const;

export const LOAD_BALANCER_CONTROLLER = {
  repository: "https://aws.github.io/eks-charts",
  version: RELEASES.charts["aws-load-balancer-controller"],
} as const;

export const CLUSTER_AUTOSCALER = {
  repository: "https://kubernetes.github.io/autoscaler",
  version: RELEASES.charts["cluster-autoscaler"],
  /** The newest patch of the autoscaler's image for each Kubernetes minor. */
  patches: byMinorNumber(RELEASES.autoscaler, ({ patch }) => patch),
  /** From each of these minors on, the autoscaler watches kinds that the roles of an older chart do not let it read. */
  oldestCharts: [
    { minor: 32, chart: "9.46.3" },
    { minor: 34, chart: "9.54.0" },
  ],
} as const;

export const METRICS_SERVER = {
  repository: "https://kubernetes-sigs.github.io/metrics-server",
  version: RELEASES.charts["metrics-server"],
} as const;

export const KUBELET_CSR_APPROVER = {
  repository: "https://postfinance.github.io/kubelet-csr-approver",
  version: RELEASES.charts["kubelet-csr-approver"],
} as const;

export const CERT_MANAGER = {
  repository: "https://charts.jetstack.io",
  version: RELEASES.charts["cert-manager"],
} as const;

export const EXTERNAL_DNS = {
  repository: "https://kubernetes-sigs.github.io/external-dns",
  version: RELEASES.charts["external-dns"],
} as const;

export const NVIDIA_DEVICE_PLUGIN = {
  repository: "https://nvidia.github.io/k8s-device-plugin",
  version: RELEASES.charts["nvidia-device-plugin"],
} as const;

export const CLOUD_CONTROLLER = {
  repository: "https://kubernetes.github.io/cloud-provider-aws",
  version: RELEASES.charts["aws-cloud-controller-manager"],
  /** The newest patch of the controller's image for each Kubernetes minor. */
  patches: byMinorNumber(RELEASES.cloudController, ({ patch }) => patch),
} as const;

/**
 * The Gateway API version that Linkerd recommends. Linkerd's chart can only install an older one, and Gateway API
 * publishes no chart.
 */
export const GATEWAY_API = {
  version: "1.2.1",
  repository: "https://raw.githubusercontent.com/kubernetes-sigs/gateway-api/v1.2.1/config/crd/standard",
  /** Each file's SHA-256. */
  files: {
    "gateway.networking.k8s.io_gatewayclasses.yaml": "f0dcbdd9fb49b4562dad27ceec96078b3846611708464120598949cd2ab1e765",
    "gateway.networking.k8s.io_gateways.yaml": "9aea7ae080dfe9c25a814d3d14eed28f335d28de3cbdc00a0351e0e99cb3bf06",
    "gateway.networking.k8s.io_grpcroutes.yaml": "8a705983343eabcb72c5bbfc2c090eed87b46763e2f6c67bd6b45552fcd5cc94",
    "gateway.networking.k8s.io_httproutes.yaml": "db36230a2f54ca3f1733bebc9d303d4db16c958856bf2be941a2c6269b872014",
    "gateway.networking.k8s.io_referencegrants.yaml":
      "d22a9164ae9ec443438dd3aaca7fb056d3264d76c880d949a1e6b2661ecb4234",
  },
} as const;

/** The verified SHA-256 of released chart archives. Other charts are pinned when first fetched. */
export const KNOWN_DIGESTS: ReadonlyMap<string, string> = new Map(
  Object.entries(RELEASES.ciliumDigests).map(([version, digest]) => [`${CILIUM.repository}/cilium@${version}`, digest]),
);
