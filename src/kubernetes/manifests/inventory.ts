/** The list of objects that manifests have applied. It is kept in the cluster, so a restore brings it back with them. */
import type { ObjectName } from "../../cluster/addons/manifests.js";
import { failure } from "../../errors.js";
import type { KubernetesApi, KubernetesObject } from "../../tools/kubernetes.js";

export interface InventoryEntry extends ObjectName {
  readonly manifest: string;
  /** The digest of the object as the user wrote it. Absent until the object has been applied. */
  readonly digest?: string;
  /** The object existed before Keelson applied it, so Keelson never deletes it. */
  readonly adopted?: true;
}

const NAME = "keelson-manifests";
const PATH = `/api/v1/namespaces/kube-system/configmaps/${NAME}`;
const FORMAT = "1";

export async function readInventory(api: KubernetesApi): Promise<InventoryEntry[]> {
  const { format = FORMAT, objects = "[]" } =
    (await api.get<KubernetesObject & { data?: Record<string, string> }>(PATH))?.data ?? {};
  if (format !== FORMAT)
    throw failure(
      "newer-format",
      `The ConfigMap ${NAME} has format ${format}`,
      "Upgrade Keelson, and run the command again.",
    );
  return JSON.parse(objects) as InventoryEntry[];
}

export async function writeInventory(api: KubernetesApi, entries: readonly InventoryEntry[]): Promise<void> {
  if (entries.length === 0) return api.remove(PATH);
  const data = { format: FORMAT, objects: JSON.stringify(entries) };
  await api.apply(PATH, { apiVersion: "v1", kind: "ConfigMap", metadata: { name: NAME }, data });
}
