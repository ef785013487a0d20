/** The pods that a chart's values describe, for charts that Keelson has not rendered. */

import { linkerdSettings } from "../../cluster/addons/linkerd.js";
import { isOwn, RELEASE, type Release, valueAt } from "../../cluster/addons/release.js";
import { LABEL } from "../../cluster/names.js";
import type { Path } from "../../config/diagnostic.js";
import type { ChartValues, Json } from "../../config/schema/chart-values.js";
import type { Spec } from "../../config/schema/cluster.js";
import { isMapping } from "../../config/tree.js";
import type { ContentSubject } from "../content.js";
import { hasLargeHeartbeat } from "../has-contents.js";
import { chartNameOf } from "../kinds/known-charts.js";
import { mappingOf } from "../kubeadm/written.js";
import { Objects } from "../objects/objects.js";
import { HOSTNAME } from "../offer/placement.js";
import type { Demand } from "./demand.js";

/** The part of a release's values that configures one workload. */
export interface Component {
  readonly release: Release;
  readonly keys: readonly string[];
  /** Where `written` is, if that is not in the release's `values`. */
  readonly path?: Path;
  readonly title: string;
  /** Keelson's values and the user's, over the defaults that Keelson knows. */
  readonly values: ChartValues;
  /** The user's own values. */
  readonly written: ChartValues;
  /** It is undefined for a DaemonSet. */
  readonly replicas: number | undefined;
}

const POD_KEYS = [
  "nodeSelector",
  "tolerations",
  "affinity",
  "topologySpreadConstraints",
  "terminationGracePeriodSeconds",
];
const REPLICA_KEYS = ["replicaCount", "replicas", "controllerReplicas"];
const EVERY_TAINT = [{ operator: "Exists" }];
const OWN_PODS = { "keelson/component": "self" };
const ONE_ON_A_NODE = {
  requiredDuringSchedulingIgnoredDuringExecution: [{ topologyKey: HOSTNAME, labelSelector: { matchLabels: OWN_PODS } }],
};

const countOf = (value: Json | undefined): number => (typeof value === "number" ? value : 1);

function ciliumComponents(release: Release, users: ChartValues): Component[] {
  const part = (title: string, keys: string[], defaults: ChartValues = {}, isDaemon = false): Component[] => {
    const values = { ...defaults, ...mappingOf(valueAt(release.values, keys)) };
    const replicas = isDaemon ? undefined : countOf(values.replicas);
    const written = mappingOf(valueAt(users, keys));
    return values.enabled === false ? [] : [{ release, keys, title, values, written, replicas }];
  };
  const [operator] = part("Cilium's operator", ["operator"]).map((one) => {
    // The rules about Cilium's values judge the operator's tolerations.
    const tolerations = "tolerations" in one.values ? EVERY_TAINT : [{ key: LABEL.controlPlane, operator: "Exists" }];
    const affinity = { podAntiAffinity: ONE_ON_A_NODE, ...mappingOf(one.values.affinity) };
    return { ...one, values: { ...one.values, tolerations, affinity } };
  });
  const hasMesh = valueAt(release.values, ["clustermesh", "useAPIServer"]) === true;
  return [
    ...part("Cilium's agent", [], { tolerations: EVERY_TAINT }, true),
    ...part("Cilium's Envoy", ["envoy"], { tolerations: EVERY_TAINT }, true),
    ...(operator ? [operator] : []),
    ...part("Hubble Relay", ["hubble", "relay"]),
    ...part("Hubble UI", ["hubble", "ui"]),
    ...part("Cilium's certificate job", ["certgen"]),
    ...part("Cluster Mesh's API server", ["clustermesh", "apiserver"], { enabled: hasMesh }),
  ];
}

/** Linkerd's chart writes resources as `{cpu: {request, limit}}`. */
export function linkerdRequests(resources: Json | undefined): Record<string, string> {
  const amounts = Object.entries(mappingOf(resources)).flatMap(([resource, both]) => {
    const amount = valueAt(both, ["request"]) || valueAt(both, ["limit"]);
    return amount ? [[resource, String(amount)]] : [];
  });
  return Object.fromEntries(amounts);
}

function linkerdComponents(release: Release, written: ChartValues): Component[] {
  const { nodeSelector, tolerations, nodeAffinity, ...rest } = release.values;
  const affinity = { nodeAffinity, podAntiAffinity: rest.enablePodAntiAffinity ? ONE_ON_A_NODE : undefined };
  const values = { nodeSelector, tolerations, affinity };
  const podDisruptionBudget = rest.enablePodDisruptionBudget && valueAt(rest, ["controller", "podDisruptionBudget"]);
  const replicas = countOf(rest.controllerReplicas);
  const title = "Linkerd's control plane";
  const sized = [
    ...Object.keys(written)
      .filter((key) => key.endsWith("Resources"))
      .map((key) => [key]),
    ["proxy", "resources"],
  ];
  return [
    { release, keys: [], title, values, written, replicas },
    {
      release,
      keys: ["controller"],
      title,
      values: {
        podDisruptionBudget: podDisruptionBudget ? { ...mappingOf(podDisruptionBudget), enabled: true } : undefined,
      },
      written: mappingOf(written.controller),
      replicas,
    },
    ...sized.flatMap((keys) => {
      const resources = { requests: linkerdRequests(valueAt(written, keys)) };
      const own = { tolerations: tolerations ? EVERY_TAINT : undefined, resources };
      return Object.keys(resources.requests).length > 0
        ? [{ release, keys, title, values: own, written: { resources }, replicas: 1 }]
        : [];
    }),
  ];
}

/** `linkerd.values.heartbeatResources` overrides these settings, and is a component of its own. */
function heartbeatComponents(release: Release, spec: Spec): Component[] {
  const { heartbeat, values: overrides } = linkerdSettings(spec) ?? {};
  if (release.name !== RELEASE.linkerd || !hasLargeHeartbeat(spec) || overrides?.heartbeatResources) return [];
  const written = { resources: { requests: { ...heartbeat?.resources?.requests } } };
  const values = { ...written, tolerations: release.values.tolerations ? EVERY_TAINT : undefined };
  return [
    { release, keys: [], path: ["linkerd", "heartbeat"], title: "Linkerd's heartbeat", values, written, replicas: 1 },
  ];
}

/** Most charts give each workload a mapping with the pod's own field names, at the top or under the workload's name. */
function conventionalComponents(release: Release, values: ChartValues, keys: string[] = []): Component[] {
  const name = keys.at(-1) ?? "";
  if (values.enabled === false || keys.length > 3 || /windows|^(affinity|resources|global)$/i.test(name)) return [];
  const names = [chartNameOf(release), ...keys].join(" ");
  // The charts of programs that run on every node bring tolerations of their own.
  const isAgent = /exporter|plugin|csi|cni|driver|agent|daemon|handler|discovery|node|speaker|fluent|promtail/i.test(
    names,
  );
  const written = REPLICA_KEYS.map((key) => values[key]).find((count) => count !== undefined);
  const scaling = mappingOf(values.autoscaling);
  const replicas = countOf(scaling.enabled ? scaling.minReplicas : written);
  const title = `${keys.length > 0 ? `The part ${keys.join(".")} of the` : "The"} ${release.path[0] === "eks" ? "add-on" : "chart"} ${release.name}`;
  const tolerations =
    values.tolerations ??
    (isAgent ? EVERY_TAINT : (release.values.tolerations ?? valueAt(release.values, ["global", "tolerations"])));
  return [
    { release, keys, title, values: { ...values, tolerations }, written: values, replicas },
    ...Object.entries(values).flatMap(([key, inner]) =>
      isMapping(inner) ? conventionalComponents(release, inner as ChartValues, [...keys, key]) : [],
    ),
  ];
}

/** EKS installs an add-on from a chart, and passes the add-on's `values` on to it. */
function eksAddonsOf({ eks }: Spec): Release[] {
  return Object.entries(eks?.addons ?? {}).map(([name, { values = {} }]) => {
    const chart = { kind: "path", name } as const;
    return { name, namespace: "kube-system", path: ["eks", "addons", name], chart, values, stage: "workloads" };
  });
}

export function componentsOf({ cluster, spec, objects, offer }: ContentSubject): Component[] {
  const isRendered = (release: Release): boolean =>
    objects.workloads.some(({ placed: { source } }) => source.kind === "release" && source.release === release);
  const own = cluster.releases.filter((release) => isOwn(release) && !(release.overridden && isRendered(release)));
  return [
    ...own.flatMap((release) => heartbeatComponents(release, spec)),
    ...own.flatMap((release) => {
      if (!release.overridden) return [];
      if (release.own) return conventionalComponents(release, release.values);
      if (release.name === RELEASE.cilium) return ciliumComponents(release, spec.cilium?.values ?? {});
      return linkerdComponents(release, (typeof spec.linkerd === "object" && spec.linkerd.values) || {});
    }),
    ...[...offer.unrendered, ...eksAddonsOf(spec)].flatMap((release) =>
      conventionalComponents(release, release.values),
    ),
  ];
}

/** The path of the deepest of these keys that the user wrote. */
export function pathIn({ release, keys, path, written }: Component, field: Path): Path {
  const known = field.filter((_, index) => valueAt(written, field.slice(0, index + 1)) !== undefined);
  return [...(path ?? [...release.path, "values"]), ...keys, ...known];
}

/** The chart's labels are unknown. A selector that names the chart or the release is taken to mean its own pods. */
function presumedLabels({ release, values }: Component): ChartValues {
  const terms = [
    valueAt(values, ["affinity", "podAntiAffinity", "requiredDuringSchedulingIgnoredDuringExecution", 0]),
    valueAt(values, ["topologySpreadConstraints", 0]),
  ];
  const selectors = terms.map((term) => mappingOf(valueAt(term, ["labelSelector", "matchLabels"])));
  const names: unknown[] = [release.name, chartNameOf(release)];
  return { ...OWN_PODS, ...selectors.find((labels) => Object.values(labels).some((value) => names.includes(value))) };
}

export function demandOf(component: Component, minor: number): Demand[] {
  const { release, title, values, written, replicas } = component;
  // `addon/no-node` and the rules about overrides judge the numbers of replicas of Keelson's own releases.
  const isDecisive = (key: string): boolean => POD_KEYS.includes(key) || key === "resources" || key === "nodeAffinity";
  if (!Object.keys(written).some(isDecisive) || replicas === 0) return [];
  const fields = Object.fromEntries(POD_KEYS.flatMap((key) => (values[key] ? [[key, values[key]]] : [])));
  const spec = JSON.stringify({ ...fields, containers: [{ name: "main", resources: values.resources }] });
  // A chart may render a value as a template.
  if (spec.includes("{{")) return [];
  const metadata = { name: release.name, labels: presumedLabels(component) };
  const object = { apiVersion: "v1", kind: "Pod", metadata, spec: JSON.parse(spec) as ChartValues };
  const { workloads } = new Objects([{ written: object, source: { kind: "release", release } }], minor);
  const inValues = (field: Path): Path => {
    if (field[0] === "containers") return field.slice(2);
    return field[1] === "nodeAffinity" && "nodeAffinity" in written ? field.slice(1) : field;
  };
  const replicaKeys = [...REPLICA_KEYS, "affinity", "nodeSelector"].filter((key) => key in written).slice(0, 1);
  return workloads.map(({ pod, labels }) => ({
    title,
    pod,
    labels,
    replicas,
    namespace: release.namespace,
    at: (...field) => ({ path: pathIn(component, inValues(field)) }),
    atReplicas: () => ({ path: pathIn(component, replicaKeys) }),
  }));
}
