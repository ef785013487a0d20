/** The upstream charts that Keelson installs, as of August 2026. */

export interface ChartLine {
  /** The newest chart of this minor. */
  readonly chart: string;
  /** The range of Kubernetes minors that upstream tests this chart with. */
  readonly kubernetes: readonly [oldest: number, newest: number];
}

export interface Product {
  readonly title: string;
  readonly repository: string;
  readonly defaultLine: string;
  /** The release lines that Keelson is tested with, by the product's minor version. */
  readonly lines: ReadonlyMap<string, ChartLine>;
}

export const CILIUM: Product = {
  title: "Cilium",
  repository: "https://helm.cilium.io",
  defaultLine: "1.20",
  lines: new Map([
    ["1.18", { chart: "1.18.12", kubernetes: [30, 33] }],
    ["1.19", { chart: "1.19.6", kubernetes: [31, 34] }],
    ["1.20", { chart: "1.20.0", kubernetes: [33, 36] }],
  ]),
};

/**
 * Linkerd's open-source charts are its edge releases, numbered by date. Each Linkerd minor maps to one such release.
 */
export const LINKERD: Product = {
  title: "Linkerd",
  repository: "https://helm.linkerd.io/edge",
  defaultLine: "2.20",
  lines: new Map([
    ["2.19", { chart: "2025.10.7", kubernetes: [23, 35] }],
    ["2.20", { chart: "2026.6.3", kubernetes: [31, 35] }],
  ]),
};

/** The minor that a chart version belongs to, if Keelson knows it. */
export function lineOf(product: Product, chart: string): string | undefined {
  return [...product.lines].find(([line, known]) => known.chart === chart || chart.startsWith(`${line}.`))?.[0];
}

export const TERMINATION_HANDLER = { repository: "oci://public.ecr.aws/aws-ec2/helm", version: "0.27.6" } as const;

export const EBS_DRIVER = {
  repository: "https://kubernetes-sigs.github.io/aws-ebs-csi-driver",
  version: "2.64.0",
} as const;

export const CLOUD_CONTROLLER = {
  repository: "https://kubernetes.github.io/cloud-provider-aws",
  version: "0.0.11",
  /**
   * The newest patch of the controller's image for each Kubernetes minor. The image's minor must match the cluster's.
   */
  patches: new Map([
    [31, 9],
    [32, 8],
    [33, 4],
    [34, 3],
    [35, 2],
    [36, 1],
  ]),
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

/**
 * The SHA-256 of released chart archives, from their repository's index. Other charts are pinned when first fetched.
 */
export const KNOWN_DIGESTS: ReadonlyMap<string, string> = new Map([
  [`${CILIUM.repository}/cilium@1.18.2`, "39b62a72f0892dd16548bd08ee97d5db2e975f7c1f57155578a144186e22992f"],
  [`${CILIUM.repository}/cilium@1.18.12`, "5923f9d9fcb11bc4692ad52353cc791b935d96e09ba0c535c5a8b88ea8a37572"],
  [`${CILIUM.repository}/cilium@1.19.6`, "21c43cf53841f9ab0375047d95aa4c64051ea52bbd2c679416e6408f5f1c9179"],
  [`${CILIUM.repository}/cilium@1.20.0`, "c5f013912360d1a334f44ef25f36da59ba3414cdb48f466ee12d0c4fdff27883"],
]);
