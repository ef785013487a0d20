import { KeelsonError } from "../../../errors.js";
import type { KubernetesApi, KubernetesObject } from "../../../tools/kubernetes.js";
import { poll } from "../../../tools/poll.js";

interface Pod extends KubernetesObject {
  readonly spec: { readonly containers: readonly { readonly env?: readonly { readonly name: string }[] }[] };
}

const PODS = "/api/v1/namespaces/kube-system/pods";
const INJECTED = "AWS_CONTAINER_CREDENTIALS_FULL_URI";

/**
 * EKS gives a pod its role only when the pod is made, and takes some seconds to learn of a new association. An operator
 * made in that time could never give a node its addresses, so it is deleted until its successor has the role.
 */
export async function giveOperatorItsRole(api: KubernetesApi, seconds: number, signal?: AbortSignal): Promise<void> {
  const look = async (): Promise<true | undefined> => {
    const pods = await api.list<Pod>(PODS, { labelSelector: "io.cilium/app=operator" });
    const lacking = pods.filter(({ spec }) => !spec.containers[0]?.env?.some(({ name }) => name === INJECTED));
    for (const { metadata } of lacking) await api.remove(`${PODS}/${metadata.name}`);
    return (pods.length > 0 && lacking.length === 0) || undefined;
  };
  if (await poll(look, { milliseconds: seconds * 1000, interval: 3000, signal })) return;
  throw new KeelsonError(
    `Cilium's operator has no pod with its IAM role after ${seconds} s`,
    "See `aws eks list-pod-identity-associations` and the Deployment cilium-operator, and run `keelson up` again.",
  );
}
