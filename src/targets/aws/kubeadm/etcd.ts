import type { AwsCluster } from "../../../cluster/model.js";
import type { EtcdMemberStatus } from "../../../engine/health.js";
import type { Machine } from "../../../tools/aws/instances.js";
import type { Condition, KubernetesApi, KubernetesObject } from "../../../tools/kubernetes.js";

interface Pod extends KubernetesObject {
  readonly spec: { readonly nodeName?: string };
  readonly status?: { readonly conditions?: readonly Condition[] };
}

/** Judges each member by the readiness probe of its static pod, which asks etcd itself. */
export async function etcdMembers(
  api: KubernetesApi,
  { controlPlane }: AwsCluster,
  machines: readonly Machine[],
): Promise<EtcdMemberStatus[]> {
  const pods = await api.list<Pod>("/api/v1/namespaces/kube-system/pods", { labelSelector: "component=etcd" });
  return (controlPlane?.members ?? []).map(({ number }) => {
    const machine = machines.find(({ member }) => member === number);
    const reason = faultOf(
      machine,
      pods.find(({ spec }) => spec.nodeName === machine?.id),
    );
    return { name: `control plane ${number}`, healthy: reason === undefined, reason };
  });
}

function faultOf(machine: Machine | undefined, pod: Pod | undefined): string | undefined {
  if (machine?.state !== "running") return `is down, because its instance is ${machine?.state ?? "gone"}`;
  if (!pod) return `has no pod on ${machine.id}`;
  const ready = pod.status?.conditions?.find(({ type }) => type === "Ready");
  return ready?.status === "True" ? undefined : `is not ready (pod kube-system/${pod.metadata.name})`;
}
