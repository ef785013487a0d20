import type { Release } from "../../cluster/addons/release.js";
import { LABEL } from "../../cluster/names.js";
import type { Change } from "../../engine/events.js";
import { namespaceManifest } from "../../render/addons.js";
import type { KubernetesApi, KubernetesObject } from "../../tools/kubernetes.js";

export interface NamespaceTask {
  readonly change: Change;
  /** Server-side apply of this object also removes the labels and annotations that Keelson set before. */
  readonly manifest: KubernetesObject;
}

/** The changes to the releases' namespaces. A namespace that leaves the file loses Keelson's labels, and stays. */
export async function namespaceTasks(
  api: KubernetesApi | undefined,
  releases: readonly Release[],
): Promise<NamespaceTask[]> {
  const wanted = releases.flatMap(({ namespaces = [] }) => namespaces);
  const present = (await api?.list("/api/v1/namespaces")) ?? [];
  const kept = wanted.map(namespaceManifest).flatMap((manifest): NamespaceTask[] => {
    const address = `namespace.${manifest.metadata.name}`;
    const live = present.find(({ metadata }) => metadata.name === manifest.metadata.name)?.metadata;
    if (!live) return [{ change: { address, action: "create" }, manifest }];
    const attributes = (["labels", "annotations"] as const).flatMap((field) =>
      Object.entries(manifest.metadata[field]).flatMap(([key, value]) => (live[field]?.[key] === value ? [] : [key])),
    );
    return attributes.length > 0 ? [{ change: { address, action: "update", attributes }, manifest }] : [];
  });
  const released = present.flatMap(({ metadata: { name, labels = {} } }): NamespaceTask[] => {
    if (!(LABEL.managed in labels) || wanted.some((namespace) => namespace.name === name)) return [];
    const change: Change = { address: `namespace.${name}`, action: "update", attributes: ["leaves the mesh"] };
    return [{ change, manifest: { apiVersion: "v1", kind: "Namespace", metadata: { name } } }];
  });
  return [...kept, ...released];
}
