import type { Run } from "../engine/run.js";
import { pending, waitFor } from "../engine/wait-for.js";
import { failure, messageOf } from "../errors.js";
import { ApiError, type KubernetesApi, type KubernetesObject, type Node } from "../tools/kubernetes.js";
import { counted } from "../words.js";

interface Pod extends KubernetesObject {
  readonly status?: { readonly phase?: string };
}

/** Marks a Node that Keelson has cordoned, so that a later run can tell it from one that a person has cordoned. */
export const DRAINED = "keelson/drained";

export const nodePath = (node: string): string => `/api/v1/nodes/${node}`;

export const isReady = (node: Node | undefined): boolean =>
  node?.status?.conditions?.some(({ type, status }) => type === "Ready" && status === "True") ?? false;

function mustBeEvicted({ metadata, status }: Pod): boolean {
  const stays = metadata.ownerReferences?.some(({ kind }) => kind === "DaemonSet" || kind === "Node");
  return !stays && !["Succeeded", "Failed"].includes(status?.phase ?? "");
}

async function cordon(api: KubernetesApi, node: Node): Promise<void> {
  if (node.spec?.unschedulable) return;
  const patch = { metadata: { annotations: { [DRAINED]: "true" } }, spec: { unschedulable: true } };
  await api.merge(nodePath(node.metadata.name), patch);
}

/** Uncordons a node only if Keelson cordoned it. */
export async function uncordon(api: KubernetesApi, node: Node | undefined): Promise<void> {
  if (!node?.metadata.annotations?.[DRAINED]) return;
  const patch = { metadata: { annotations: { [DRAINED]: null } }, spec: { unschedulable: null } };
  await api.merge(nodePath(node.metadata.name), patch);
}

/** Cordons a node and evicts its pods, as their disruption budgets allow. A node that does not exist counts as drained. */
export async function drain(run: Run, api: KubernetesApi, name: string, seconds: number): Promise<void> {
  const node = await api.get<Node>(nodePath(name));
  if (!node) return;
  await cordon(api, node);
  const listPods = (): Promise<Pod[]> => api.list("/api/v1/pods", { fieldSelector: `spec.nodeName=${name}` });
  // A replacement pod that tolerates the cordon may be scheduled here again, and would be evicted for ever.
  const original = new Set((await listPods()).map(({ metadata }) => metadata.uid));
  let remaining: string[] = [];
  await waitFor(run, {
    seconds,
    intervalMs: 1000,
    async look() {
      const pods = (await listPods()).filter(({ metadata }) => original.has(metadata.uid));
      // The pods of a dead node never finish terminating.
      const alive = isReady(await api.get<Node>(nodePath(name)));
      const left = pods.filter((pod) => mustBeEvicted(pod) && (alive || !pod.metadata.deletionTimestamp));
      remaining = await Promise.all(left.map((pod) => evict(api, pod)));
      return left.length > 0 ? pending(`Draining ${name}: ${counted(left.length, "pod")} left`) : undefined;
    },
    async onTimeout() {
      await uncordon(api, await api.get<Node>(nodePath(name)));
      throw failure(
        "timeout",
        `${name} was not drained within ${seconds} s, so it stays in service:\n  ${remaining.join("\n  ")}`,
        "Add replicas or loosen the PodDisruptionBudget, and run `keelson up` again.",
      );
    },
  });
}

/** Asks for a pod's eviction, and says why the pod is still there. */
async function evict(api: KubernetesApi, { metadata: { namespace, name, deletionTimestamp } }: Pod): Promise<string> {
  if (deletionTimestamp) return `${namespace}/${name} is still terminating`;
  const eviction = { apiVersion: "policy/v1", kind: "Eviction", metadata: { namespace, name } };
  return api.create(`/api/v1/namespaces/${namespace}/pods/${name}/eviction`, eviction).then(
    () => `${namespace}/${name} is terminating`,
    (error: unknown) => `${namespace}/${name}: ${error instanceof ApiError ? error.reason : messageOf(error)}`,
  );
}
