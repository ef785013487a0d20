import type { ObjectName } from "../../cluster/addons/manifests.js";
import { KeelsonError } from "../../errors.js";
import type { KubernetesApi, KubernetesObject } from "../../tools/kubernetes.js";

/** An object that a manifest has applied. */
export interface Entry extends ObjectName {
  readonly manifest: string;
  /** Of the object as it was written. Absent until the apply is done. */
  readonly digest?: string;
  /** It was there before, so it is not Keelson's to delete. */
  readonly adopted?: true;
}

const NAME = "keelson-manifests";
const PATH = `/api/v1/namespaces/kube-system/configmaps/${NAME}`;
const FORMAT = "1";

/** It is kept in the cluster, so that a restore brings it back together with the objects. */
export async function readLedger(api: KubernetesApi): Promise<Entry[]> {
  const { format = FORMAT, objects = "[]" } =
    (await api.get<KubernetesObject & { data?: Record<string, string> }>(PATH))?.data ?? {};
  if (format !== FORMAT) throw new KeelsonError(`The ConfigMap ${NAME} has format ${format}`, "Use a newer Keelson.");
  return JSON.parse(objects) as Entry[];
}

export async function writeLedger(api: KubernetesApi, entries: readonly Entry[]): Promise<void> {
  if (entries.length === 0) return api.remove(PATH);
  const data = { format: FORMAT, objects: JSON.stringify(entries) };
  await api.apply(PATH, { apiVersion: "v1", kind: "ConfigMap", metadata: { name: NAME }, data });
}
