import { RELEASE, type Release } from "../../cluster/addons/release.js";
import type { KubernetesApi } from "../../tools/kubernetes.js";

const CONTROLLER = "/apis/apps/v1/namespaces/kube-system/deployments/ebs-csi-controller";

/** Instance metadata answers only on the host's network, and the EBS driver's chart has no setting for that. */
export async function giveEbsDriverItsRole(api: KubernetesApi, { name }: Release): Promise<void> {
  if (name === RELEASE.ebsDriver && (await api.get(CONTROLLER)))
    await api.merge(CONTROLLER, { spec: { template: { spec: { hostNetwork: true } } } });
}
