import { injectsRoles } from "../../../cluster/addons/pod-identity/release.js";
import { RELEASE, type Release } from "../../../cluster/addons/release.js";
import type { AwsCluster } from "../../../cluster/model.js";
import type { RoleName } from "../../../cluster/names.js";
import type { PodIdentity } from "../../../cluster/pod-roles.js";
import { accountsWithRoles } from "../../../cluster/roles.js";
import type { Change } from "../../../engine/events.js";
import { pending, waitFor } from "../../../engine/wait-for.js";
import { failure } from "../../../errors.js";
import { identifier } from "../../../format/hcl/syntax.js";
import { nameOf, type Pod } from "../../../kubernetes/pods.js";
import type { ClusterSession } from "../../../kubernetes/workloads.js";
import type { KubernetesApi, KubernetesObject } from "../../../tools/kubernetes.js";
import { awaitAdmission } from "./admission.js";
import { podsOf, type Staleness, stalenessIn, stalePodFaults } from "./stale-pods.js";

interface Deployment extends KubernetesObject {
  readonly spec: { readonly replicas?: number; readonly template: Pick<Pod, "spec"> };
}

/** Sees to it that the pods of Keelson's own add-ons have their roles, and names the user's pods that lack theirs. */
export class PodRoles {
  protected readonly session: ClusterSession;
  readonly #cluster: AwsCluster;
  /** The uids of the pods that may still hold the credentials of a former role. */
  readonly #outdated = new Set<string | undefined>();

  constructor(session: ClusterSession, cluster: AwsCluster) {
    this.session = session;
    this.#cluster = cluster;
  }

  /** On EKS, nothing in a pod shows that its association has another role now, so the plan has to tell. */
  async noteReassociations(api: KubernetesApi, changes: readonly Change[]): Promise<void> {
    for (const identity of accountsWithRoles(this.#cluster)) {
      const address = `aws_eks_pod_identity_association.${identifier(identity.role)}`;
      if (!changes.some((change) => change.address === address && change.attributes?.includes("role_arn"))) continue;
      for (const { metadata } of await podsOf(api, identity)) this.#outdated.add(metadata.uid);
    }
  }

  async afterRelease(api: KubernetesApi, release: Release): Promise<void> {
    if (injectsRoles(release)) return this.awaitInEffect(api, release);
    // No node gets its addresses without the operator, so a Deployment under another ServiceAccount is a failure too.
    if (release.name === RELEASE.cilium) return this.giveRole(api, "cilium-operator", true);
    if (release.role) await this.giveRole(api, release.role.name);
  }

  protected async awaitInEffect(api: KubernetesApi, release: Release): Promise<void> {
    const { session } = this;
    await session.world.workloads.awaitReleases(session, api, [release], session.timeoutSeconds);
    await awaitAdmission(session, api, release);
  }

  /**
   * Deletes an add-on's pods until they have their role, if the cluster has that role. EKS takes some seconds to learn of
   * a new association, and nothing shows when it has. With `isRequired`, a Deployment that is absent is waited for.
   */
  async giveRole(api: KubernetesApi, role: RoleName, isRequired = false): Promise<void> {
    const identity = accountsWithRoles(this.#cluster).find((one) => one.role === role);
    if (!identity) return;
    const { run, timeoutSeconds: seconds } = this.session;
    const [account, isStale] = [`${identity.namespace}/${identity.serviceAccount}`, await this.#staleness(api)];
    await waitFor(run, {
      seconds,
      intervalMs: 3000,
      async look() {
        const pods = await podsOf(api, identity);
        const stale = pods.filter(isStale);
        for (const pod of stale) {
          await api.remove(`/api/v1/namespaces/${identity.namespace}/pods/${pod.metadata.name}`);
          run.progress(`Deleted the pod ${nameOf(pod)}, which started before its IAM role was in effect`);
        }
        const isDone = pods.length > 0 ? stale.length === 0 : !((await wantsPods(api, identity)) ?? isRequired);
        return isDone ? undefined : pending(`Waiting for a pod of ${account} that has its IAM role`);
      },
      onTimeout: () => {
        const source = this.#cluster.eks ? "`aws eks list-pod-identity-associations`" : "`keelson status`";
        throw failure(
          "timeout",
          `The ServiceAccount ${account} has no pod with its IAM role after ${seconds} s`,
          `Check ${source} and \`kubectl get events --namespace ${identity.namespace}\`, and run \`keelson up\` again.`,
        );
      },
    });
  }

  /** Keelson restarts none of the user's pods. */
  async nameStalePods(api: KubernetesApi): Promise<void> {
    if (this.#cluster.podRoles.length === 0) return;
    for (const fault of await stalePodFaults(api, this.#cluster, await this.#staleness(api)))
      this.session.run.notify(fault);
  }

  async #staleness(api: KubernetesApi): Promise<Staleness> {
    const isStale = await stalenessIn(api, this.#cluster);
    return (pod) => this.#outdated.has(pod.metadata.uid) || isStale(pod);
  }
}

/** Undefined if no Deployment uses the ServiceAccount. */
async function wantsPods(api: KubernetesApi, { namespace, serviceAccount }: PodIdentity): Promise<boolean | undefined> {
  const all = await api.list<Deployment>(`/apis/apps/v1/namespaces/${namespace}/deployments`);
  const own = all.filter(({ spec }) => spec.template.spec?.serviceAccountName === serviceAccount);
  return own.length === 0 ? undefined : own.some(({ spec }) => spec.replicas !== 0);
}
