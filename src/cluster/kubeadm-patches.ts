import type { ChartValues, Json } from "../config/schema/chart-values.js";
import { isMapping } from "../config/tree.js";
import { valueAt } from "./addons/release.js";
import { AS_KUBERNETES_READS, documentsOf, type Patch } from "./documents.js";

export const PATCHED_KINDS = [
  "ClusterConfiguration",
  "InitConfiguration",
  "JoinConfiguration",
  "KubeletConfiguration",
  "Pod",
] as const;

export const PATCHED_PODS = ["etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler"];

/** Every pool's user data takes the same patches, so each is parsed once. */
const parsed = new WeakMap<Patch, Json[]>();

function parse(patch: Patch): Json[] {
  const documents = parsed.get(patch) ?? [documentsOf(patch.text, AS_KUBERNETES_READS)].flat();
  parsed.set(patch, documents);
  return documents;
}

/** The documents of one kind, in order. */
export function patchesFor(patches: readonly Patch[], kind: (typeof PATCHED_KINDS)[number]): ChartValues[] {
  return patches.flatMap(parse).filter((document) => valueAt(document, ["kind"]) === kind) as ChartValues[];
}

/**
 * Lists that a patch adds to, because replacing them would drop Keelson's items. An item replaces one of the same name.
 */
const ADDED_TO = ["certSANs", "extraArgs", "extraEnvs", "extraVolumes", "kubeletExtraArgs", "skipPhases"];

/** Applies a JSON merge patch, except that it adds to the lists in `ADDED_TO`. */
export function applyPatch(base: Json | undefined, patch: Json | undefined, key = ""): Json | undefined {
  if (Array.isArray(base) && Array.isArray(patch) && ADDED_TO.includes(key)) {
    const nameOf = (item: Json): Json => valueAt(item, ["name"]) ?? item;
    return [...base.filter((item) => !patch.map(nameOf).includes(nameOf(item))), ...patch];
  }
  if (!isMapping(patch)) return patch ?? undefined;
  const under = (isMapping(base) ? base : {}) as ChartValues;
  const patched = Object.entries(patch).map(([name, item]) => [name, applyPatch(under[name], item as Json, name)]);
  return { ...under, ...Object.fromEntries(patched) };
}
