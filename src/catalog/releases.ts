/** Upstream's releases and support dates. `npm run refresh-catalog` rewrites `releases.json`. */
import releases from "./releases.json" with { type: "json" };

/** A range of Kubernetes 1.x minors. */
export interface MinorRange {
  readonly oldest: number;
  readonly newest: number;
}

/** `ends` is the first day without support, as YYYY-MM-DD. It is absent until upstream has announced that day. */
export interface Supported {
  readonly ends?: string;
}

export interface ChartRelease extends Supported {
  /** The newest chart of the minor version. */
  readonly chart: string;
  /** The minors that upstream tests this release with. */
  readonly kubernetes: MinorRange;
}

/** Entries by minor version, such as `1.35`, oldest first. */
export type ByMinor<T> = Readonly<Record<string, T>>;

/** Each `patch` is the newest patch of its minor version. */
export interface Releases {
  readonly kubernetes: ByMinor<Supported & { readonly patch: number }>;
  /** `ends` is the end of standard support. */
  readonly eks: ByMinor<Supported & { readonly extendedEnds?: string }>;
  /** The images in registry.k8s.io. Several of the project's Git tags never got an image. */
  readonly cloudController: ByMinor<{ readonly patch: number }>;
  /** The Cluster Autoscaler's images in registry.k8s.io. */
  readonly autoscaler: ByMinor<{ readonly patch: number }>;
  /** CRI-O's release bundles. */
  readonly crio: ByMinor<{ readonly patch: number }>;
  readonly talos: ByMinor<Supported & { readonly patch: number; readonly kubernetes: MinorRange }>;
  readonly cilium: ByMinor<ChartRelease>;
  readonly linkerd: ByMinor<ChartRelease>;
  readonly opentofu: ByMinor<Supported>;
  /** The default version of each of the other charts. */
  readonly charts: Readonly<
    Record<
      | "aws-cloud-controller-manager"
      | "aws-ebs-csi-driver"
      | "aws-load-balancer-controller"
      | "aws-node-termination-handler"
      | "cert-manager"
      | "cluster-autoscaler"
      | "external-dns"
      | "kubelet-csr-approver"
      | "metrics-server"
      | "nvidia-device-plugin",
      string
    >
  >;
  /** The SHA-256 of Cilium's chart archives by version, each computed from the archive and compared with the index. */
  readonly ciliumDigests: Readonly<Record<string, string>>;
}

export const RELEASES: Releases = releases;

/** The minor number of a version: 35 for `1.35` and for `1.35.2`. */
export const minorOf = (version: string): number => Number(version.split(".")[1]);

/** Converts a table to a map whose keys are the minor numbers. */
export function byMinorNumber<T, R>(table: ByMinor<T>, convert: (entry: T, minor: number) => R): Map<number, R> {
  return new Map(Object.entries(table).map(([series, entry]) => [minorOf(series), convert(entry, minorOf(series))]));
}
