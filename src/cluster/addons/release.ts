import type { Path } from "../../config/diagnostic.js";
import type { ChartValues, Json } from "../../config/schema/chart-values.js";
import { isMapping } from "../../config/tree.js";
import { sortedEntries } from "../../words.js";
import type { RoleName } from "../names.js";
import type { Tags } from "../shared-model.js";

export type Chart =
  | {
      readonly kind: "remote";
      readonly name: string;
      /** `https://…` or `oci://…`, without a trailing slash. */
      readonly repository: string;
      readonly version: string;
      /** Set when `version` is a Linkerd minor that the catalog lacks: the URL of the list that names its chart. */
      readonly versionList?: string;
      /** The archive's SHA-256, once it is pinned. */
      readonly digest?: string;
      /** The version in the lock file, when that is another one. */
      readonly replaces?: string;
      /** The older minor version that the cluster started with, and whose defaults the chart is asked to keep. */
      readonly compatibility?: string;
    }
  /** Plain manifests, each known by its SHA-256, which Keelson wraps in a chart. */
  | {
      readonly kind: "manifests";
      readonly name: string;
      readonly repository: string;
      readonly version: string;
      readonly files: Readonly<Record<string, string>>;
    }
  /** Keelson's built-in chart, which installs the value `objects` unchanged. */
  | { readonly kind: "objects"; readonly name: string }
  /** A local chart. `name` is its path as written, relative to the cluster file. */
  | { readonly kind: "path"; readonly name: string };

/** A namespace whose labels and annotations Keelson maintains. */
export interface Namespace {
  readonly name: string;
  readonly labels: Tags;
  readonly annotations: Tags;
}

export interface OutputValue {
  /** The value's path as written. */
  readonly key: string;
  readonly path: Path;
  /** The output's name, and then any keys within it. */
  readonly output: Path;
  /** Set when the output is only a part of a string: that string, with the markers of `fromOutput`. */
  readonly within?: string;
}

/** A Helm release. */
export interface Release {
  readonly name: string;
  readonly namespace: string;
  /** The path of the release's settings in the cluster file. */
  readonly path: Path;
  readonly chart: Chart;
  /** The user's values merged over Keelson's, without the values that only `up` can supply. */
  readonly values: ChartValues;
  /** A `network` release is installed before any node can be Ready. A `workloads` release needs Ready nodes. */
  readonly stage: "network" | "workloads";
  /** A release without which this one cannot be installed. */
  readonly needs?: string;
  /** Keelson's own releases and EKS add-ons without which this release's pods never become ready. */
  readonly readyAfter?: readonly string[];
  /** The user's charts and manifests that must be ready first. */
  readonly after?: readonly string[];
  /** Values that `up` takes from the environment. `key` is the path as written. */
  readonly secrets?: readonly { readonly key: string; readonly path: Path; readonly variable: string }[];
  /** Values that `up` takes from OpenTofu's outputs. Until then, `values` has placeholders for them. */
  readonly outputs?: readonly OutputValue[];
  /** The IAM role that the release's pods get, and their ServiceAccount. */
  readonly role?: { readonly name: RoleName; readonly serviceAccount: string };
  /** Marks one of Keelson's own releases whose name is not reserved. */
  readonly own?: boolean;
  readonly namespaces?: readonly Namespace[];
  /** The name of the release under which this release's objects are rendered. */
  readonly goesWith?: string;
  /** Whether the user has added values to one of Keelson's own releases. */
  readonly overridden?: boolean;
  /**
   * Set when the release's hooks need the network that the release itself provides, so nothing may wait for them.
   * `make` names the Secret that the hooks create.
   */
  readonly detachHooks?: { readonly make: string };
  /** CRDs that the release's pods create, and that later releases may use. */
  readonly createsCrds?: readonly string[];
  /** Whether Keelson applies the chart's `crds` directory itself, which Helm never upgrades. */
  readonly upgradesCrds?: boolean;
}

/** The releases that Keelson installs itself, in the order of installation. */
export const RELEASE = {
  cloudController: "aws-cloud-controller-manager",
  cilium: "cilium",
  terminationHandler: "aws-node-termination-handler",
  edges: "keelson-edges",
  addresses: "keelson-addresses",
  ebsDriver: "aws-ebs-csi-driver",
  storage: "keelson-storage",
  gatewayApi: "gateway-api",
  linkerdCrds: "linkerd-crds",
  linkerd: "linkerd-control-plane",
} as const;

/**
 * The releases of the optional add-ons, which are uninstalled in the reverse of this order. `ADDONS` has the order of
 * installation. An entry of `charts` may have one of these names for as long as the add-on is off.
 */
export const OPTIONAL_RELEASE = {
  podIdentity: "keelson-pod-identity",
  podIdentityWebhook: "keelson-pod-identity-webhook",
  csrPolicy: "keelson-kubelet-certificates",
  csrApprover: "kubelet-csr-approver",
  metrics: "metrics-server",
  loadBalancers: "aws-load-balancer-controller",
  autoscaler: "cluster-autoscaler",
  devicePlugin: "nvidia-device-plugin",
  certificates: "cert-manager",
  issuers: "keelson-issuers",
  dns: "external-dns",
} as const;

/** On EKS, the add-on that serves DNS. kubeadm and Talos install CoreDNS by themselves. */
export const CORE_DNS = "coredns";

export const OWN_RELEASES: readonly string[] = Object.values(RELEASE);

/** Whether a release is one of Keelson's own, rather than an entry of `charts`. */
export function isOwn({ name, own }: Pick<Release, "name" | "own">): boolean {
  return own === true || isCore({ name });
}

/** Whether a release is one of Keelson's own, and not of an optional add-on. */
export const isCore = ({ name }: { readonly name: string }): boolean => OWN_RELEASES.includes(name);

export function named<T extends { readonly name: string }>(releases: readonly T[], name: string): T | undefined {
  return releases.find((release) => release.name === name);
}

/** A placeholder for the API's internal host name, which exists only after the apply. */
export const API_HOST = "@INTERNAL_HOST@";

export function describeChart(chart: Chart): string {
  return "version" in chart ? `${chart.name} ${chart.version}` : chart.name;
}

/** Wraps plain objects in a release, so that they are planned, compared and pruned like any other release. */
export function objectsRelease(name: string, path: Path, stage: Release["stage"], objects: ChartValues[]): Release {
  const chart: Chart = { kind: "objects", name: "keelson-objects" };
  return { name, namespace: "kube-system", path, chart, values: { objects }, stage };
}

/**
 * Merges as Helm does: mappings key by key, and any other value as a whole. A null is kept, because it removes the
 * chart's default.
 */
export function mergeValues(base: ChartValues, over: ChartValues = {}): ChartValues {
  const merged = sortedEntries({ ...base, ...over }).flatMap(([key, value]) => {
    if (value === undefined) return [];
    const under = Object.hasOwn(base, key) && isMapping(base[key]) ? (base[key] as ChartValues) : {};
    return [[key, isMapping(value) ? mergeValues(under, value as ChartValues) : value]];
  });
  return Object.fromEntries(merged);
}

export function valueAt(values: Json | undefined, path: Path): Json | undefined {
  return path.reduce(
    (value, key) =>
      (typeof key === "number" ? Array.isArray(value) : isMapping(value)) ? (value as ChartValues)[key] : undefined,
    values,
  );
}

export function setAt(values: Json | undefined, [part, ...rest]: Path, value: Json): Json {
  if (part === undefined) return value;
  if (typeof part === "number") {
    const list: readonly Json[] = Array.isArray(values) ? values : [];
    return Object.assign([...list], { [part]: setAt(list[part], rest, value) });
  }
  const mapping = (isMapping(values) ? values : {}) as ChartValues;
  return { ...mapping, [part]: setAt(mapping[part], rest, value) };
}
