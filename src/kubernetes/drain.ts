import type { Run } from "../engine/run.js";
import { KeelsonError, messageOf } from "../errors.js";
import type { KubernetesApi, KubernetesObject, Node } from "../tools/kubernetes.js";
import { poll } from "../tools/poll.js";
import { counted } from "../words.js";

interface Pod extends KubernetesObject {
  readonly status?: { readonly phase?: string };
}

/** On a Node that Keelson has cordoned, so that a later run can tell it from one that a person has. */
export const DRAINED = "keelson/drained";

const pathOf = (node: string): string => `/api/v1/nodes/${node}`;

export const isReady = (node: Node | undefined): boolean =>
  node?.status?.conditions?.some(({ type, status }) => type === "Ready" && status === "True") ?? false;

function mustLeave({ metadata, status }: Pod): boolean {
  const stays = metadata.ownerReferences?.some(({ kind }) => kind === "DaemonSet" || kind === "Node");
  return !stays && !["Succeeded", "Failed"].includes(status?.phase ?? "");
}

export async function cordon(api: KubernetesApi, node: Node): Promise<void> {
  if (node.spec?.unschedulable) return;
  const patch = { metadata: { annotations: { [DRAINED]: "true" } }, spec: { unschedulable: true } };
  await api.merge(pathOf(node.metadata.name), patch);
}

/** Undoes only a cordon of Keelson's. */
export async function uncordon(api: KubernetesApi, node: Node | undefined): Promise<void> {
  if (!node?.metadata.annotations?.[DRAINED]) return;
  const patch = { metadata: { annotations: { [DRAINED]: null } }, spec: { unschedulable: null } };
  await api.merge(pathOf(node.metadata.name), patch);
}

/** Cordons a node and evicts its pods, as their disruption budgets allow. A node that is not there is drained. */
export async function drain(run: Run, api: KubernetesApi, name: string, seconds: number): Promise<void> {
  const node = await api.get<Node>(pathOf(name));
  if (!node) return;
  await cordon(api, node);
  let holdouts: string[] = [];
  const evict = async ({ metadata: { namespace, name, deletionTimestamp } }: Pod): Promise<string> => {
    if (deletionTimestamp) return `${namespace}/${name} is still terminating`;
    const eviction = { apiVersion: "policy/v1", kind: "Eviction", metadata: { namespace, name } };
    return api.create(`/api/v1/namespaces/${namespace}/pods/${name}/eviction`, eviction).then(
      () => `${namespace}/${name} is terminating`,
      (error: unknown) => `${namespace}/${name}: ${messageOf(error).replace(/^.*?status \d+: /, "")}`,
    );
  };
  const list = (): Promise<Pod[]> => api.list("/api/v1/pods", { fieldSelector: `spec.nodeName=${name}` });
  // A successor that tolerates the cordon may come back here.
  const first = new Set((await list()).map(({ metadata }) => metadata.uid));
  const look = async (): Promise<true | undefined> => {
    const pods = (await list()).filter(({ metadata }) => first.has(metadata.uid));
    // The pods of a dead node never finish terminating.
    const alive = isReady(await api.get<Node>(pathOf(name)));
    const left = pods.filter((pod) => mustLeave(pod) && (alive || !pod.metadata.deletionTimestamp));
    holdouts = await Promise.all(left.map(evict));
    if (left.length > 0)
      run.emit({ type: "waiting", message: `Draining ${name}: ${counted(left.length, "pod")} left` });
    return left.length === 0 || undefined;
  };
  if (await poll(look, { milliseconds: seconds * 1000, interval: 1000, signal: run.signal })) return;
  await uncordon(api, await api.get<Node>(pathOf(name)));
  throw new KeelsonError(
    `${name} was not drained within ${seconds} s, so it stays in service:\n  ${holdouts.join("\n  ")}`,
    "Add replicas or loosen the budget, and run `keelson up` again.",
  );
}
