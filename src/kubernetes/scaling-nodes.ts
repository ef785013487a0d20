/** Nodes that the Cluster Autoscaler is adding or removing, which are not yet faults. */
import type { Cluster } from "../cluster/model.js";
import { LABEL } from "../cluster/names.js";
import type { KubernetesApi, Node } from "../tools/kubernetes.js";
import type { ExcusedPods } from "../tools/workloads.js";
import type { Pod } from "./pods.js";

/** After this time, the autoscaler itself gives up a node that has not become Ready. */
export const SCALING_MS = 15 * 60_000;
/** How long a new node's DaemonSet pods may take to pull their images and start. */
const DAEMON_START_MS = 5 * 60_000;

/** The autoscaler taints a node with the Unix time at which it began to remove the node. */
export function isLeaving(node: Node | undefined, now: number): boolean {
  const taint = node?.spec?.taints?.find(({ key }) => key === "ToBeDeletedByClusterAutoscaler");
  return now - Number(taint?.value) * 1000 < SCALING_MS;
}

/** Counts each DaemonSet's pods that are not ready because their node has just been added, or is being removed. */
export async function daemonsOnScalingNodes(api: KubernetesApi, cluster: Cluster, now: number): Promise<ExcusedPods> {
  const pools = cluster.pools.flatMap(({ name, min, max }) => (min < max ? name : []));
  if (pools.length === 0) return () => 0;
  const isNew = ({ metadata }: Node): boolean => now - Date.parse(metadata.creationTimestamp ?? "") < DAEMON_START_MS;
  const nodes = (await api.nodes()).filter(
    (node) => pools.includes(node.metadata.labels?.[LABEL.pool] ?? "") && (isNew(node) || isLeaving(node, now)),
  );
  const lists = nodes.map(({ metadata }) =>
    api.list<Pod>("/api/v1/pods", { fieldSelector: `spec.nodeName=${metadata.name}` }),
  );
  const owners = (await Promise.all(lists))
    .flat()
    .filter(({ status }) => !status?.conditions?.some(({ type, status }) => type === "Ready" && status === "True"))
    .flatMap(({ metadata }) => metadata.ownerReferences ?? []);
  return ({ metadata }) => owners.filter(({ kind, uid }) => kind === "DaemonSet" && uid === metadata.uid).length;
}
