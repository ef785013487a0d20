import type { Session } from "../../../engine/session.js";
import { pending, waitFor } from "../../../engine/wait-for.js";
import { failure } from "../../../errors.js";
import type { KubernetesApi, KubernetesObject } from "../../../tools/kubernetes.js";

interface Pod extends KubernetesObject {
  readonly spec: { readonly containers: readonly { readonly env?: readonly { readonly name: string }[] }[] };
}

const PODS = "/api/v1/namespaces/kube-system/pods";
const INJECTED_VARIABLE = "AWS_CONTAINER_CREDENTIALS_FULL_URI";

/**
 * EKS gives a pod its role only when the pod is created, and takes some seconds to learn of a new association. A Cilium
 * operator from those seconds could never give a node its addresses, so its pods are deleted until they have the role.
 */
export async function giveOperatorItsRole(
  { run, timeoutSeconds: seconds }: Pick<Session, "run" | "timeoutSeconds">,
  api: KubernetesApi,
): Promise<void> {
  await waitFor(run, {
    seconds,
    intervalMs: 3000,
    async look() {
      const pods = await api.list<Pod>(PODS, { labelSelector: "io.cilium/app=operator" });
      const withoutRole = pods.filter(
        ({ spec }) => !spec.containers[0]?.env?.some(({ name }) => name === INJECTED_VARIABLE),
      );
      for (const { metadata } of withoutRole) await api.remove(`${PODS}/${metadata.name}`);
      return pods.length > 0 && withoutRole.length === 0 ? undefined : pending();
    },
    onTimeout() {
      throw failure(
        "timeout",
        `Cilium's operator has no pod with its IAM role after ${seconds} s`,
        "Check `aws eks list-pod-identity-associations` and the Deployment cilium-operator, and run `keelson up` again.",
      );
    },
  });
}
