import type { ReleaseId } from "./helm-releases.js";
import type { KubernetesApi, KubernetesObject } from "./kubernetes.js";

export interface Workload extends KubernetesObject {
  readonly spec: { readonly replicas?: number; readonly updateStrategy?: { readonly type?: string } };
  readonly status?: Readonly<Record<string, number | undefined>>;
}

interface ContainerStatus {
  readonly name: string;
  readonly state?: Readonly<Record<string, { reason?: string; message?: string; exitCode?: number }>>;
}

interface Pod extends KubernetesObject {
  readonly status?: {
    readonly phase?: string;
    readonly conditions?: readonly { type: string; status: string }[];
    readonly initContainerStatuses?: readonly ContainerStatus[];
    readonly containerStatuses?: readonly ContainerStatus[];
  };
}

interface WarningEvent extends KubernetesObject {
  readonly involvedObject: { readonly kind: string; readonly name: string; readonly namespace?: string };
  readonly reason: string;
  readonly message: string;
  readonly lastTimestamp?: string | null;
}

/** A Deployment, StatefulSet or DaemonSet that has not rolled out. */
export interface Lagging {
  readonly release: string;
  readonly name: string;
  readonly namespace: string;
  readonly summary: string;
}

const MAX_SHOWN = 3;

/** How many of a workload's pods need not be ready. */
export type ExcusedPods = (workload: Workload) => number;

export function progressOf(kind: string, workload: Workload, excused?: ExcusedPods): string | undefined {
  const { spec, status = {}, metadata } = workload;
  const daemons = kind === "daemonsets";
  const wanted = (daemons ? status.desiredNumberScheduled : (spec.replicas ?? 1)) ?? 0;
  const ready = (daemons ? status.numberReady : status.readyReplicas) ?? 0;
  const updated = (daemons ? status.updatedNumberScheduled : status.updatedReplicas) ?? 0;
  if ((status.observedGeneration ?? 0) < (metadata.generation ?? 1)) return "has not been started";
  if (ready + (excused?.(workload) ?? 0) < wanted) return `has ${ready} of ${wanted} pods ready`;
  if (updated < wanted && spec.updateStrategy?.type !== "OnDelete") return `has ${updated} of ${wanted} pods updated`;
  // The ready pods may still be those of the previous revision.
  return kind === "deployments" && (status.replicas ?? 0) > updated ? "still has old pods" : undefined;
}

export async function laggingWorkloads(
  api: KubernetesApi,
  releases: readonly ReleaseId[],
  excused?: ExcusedPods,
): Promise<Lagging[]> {
  const lists = ["daemonsets", "deployments", "statefulsets"].map(async (kind) => {
    const all = await api.list<Workload>(`/apis/apps/v1/${kind}`, {
      labelSelector: "app.kubernetes.io/managed-by=Helm",
    });
    return all.flatMap((workload) => {
      const { name, namespace = "", annotations = {} } = workload.metadata;
      const owner = releases.find(
        (release) =>
          release.name === annotations["meta.helm.sh/release-name"] &&
          release.namespace === annotations["meta.helm.sh/release-namespace"],
      );
      const progress = owner && progressOf(kind, workload, excused);
      return progress
        ? [{ release: owner.name, name, namespace, summary: `${kind.slice(0, -1)} ${namespace}/${name} ${progress}` }]
        : [];
    });
  });
  return (await Promise.all(lists)).flat();
}

/** Describes the pods of a namespace that are not ready, and the latest warning Events about them and their owners. */
export async function explainTrouble(
  api: KubernetesApi,
  namespace: string,
  prefixes: readonly string[] = [""],
): Promise<string[]> {
  const concerns = (name: string): boolean => prefixes.some((prefix) => name.startsWith(prefix));
  const [pods, events] = await Promise.all([
    api.list<Pod>(`/api/v1/namespaces/${namespace}/pods`),
    api.list<WarningEvent>(`/api/v1/namespaces/${namespace}/events`, { fieldSelector: "type=Warning" }),
  ]);
  const unready = pods.filter(({ metadata, status }) => {
    const ready = status?.conditions?.some((condition) => condition.type === "Ready" && condition.status === "True");
    return concerns(metadata.name) && !ready && status?.phase !== "Succeeded";
  });
  const when = (event: WarningEvent): number =>
    Date.parse(event.lastTimestamp ?? event.metadata.creationTimestamp ?? "");
  const relevant = events.filter(({ involvedObject: { kind, name } }) =>
    kind === "Pod" ? unready.some(({ metadata }) => metadata.name === name) : concerns(name),
  );
  return [
    ...unready.slice(0, MAX_SHOWN).map((pod) => `pod ${namespace}/${pod.metadata.name}: ${stateOf(pod)}`),
    ...relevant
      .sort((a, b) => when(b) - when(a))
      .slice(0, MAX_SHOWN)
      .map(
        ({ involvedObject: { kind, name }, reason, message }) =>
          `event on ${kind.toLowerCase()} ${name}: ${reason}: ${message}`,
      ),
  ];
}

function stateOf({ status = {} }: Pod): string {
  const faults = [...(status.initContainerStatuses ?? []), ...(status.containerStatuses ?? [])].flatMap(
    ({ name, state = {} }) => {
      const fault = state.waiting ?? (state.terminated?.exitCode ? state.terminated : undefined);
      return fault ? [[`container ${name}`, fault.reason, fault.message].filter(Boolean).join(": ")] : [];
    },
  );
  return faults[0] ?? `${status.phase ?? "Pending"}, and not ready`;
}
