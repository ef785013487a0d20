import type { Namespace } from "../../cluster/addons/release.js";
import { LABEL } from "../../cluster/names.js";
import type { Change } from "../../engine/events.js";
import { namespaceManifest } from "../../render/addons.js";
import type { KubernetesApi, KubernetesObject } from "../../tools/kubernetes.js";

export interface NamespaceTask {
  readonly change: Change;
  /** What to apply. Server-side apply removes what Keelson set before and no longer names. */
  readonly manifest: KubernetesObject;
}

/** What brings the namespaces in line. One that Keelson no longer keeps loses its labels, and stays. */
export async function namespaceTasks(
  api: KubernetesApi | undefined,
  wanted: readonly Namespace[],
): Promise<NamespaceTask[]> {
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
