/** A pod gets its role only when it is created, so one that is older than its role, or than a change of it, has none. */
import { SKIP_LABEL, TOKEN } from "../../../cluster/addons/pod-identity/injection.js";
import { injectsRoles } from "../../../cluster/addons/pod-identity/release.js";
import type { AwsCluster } from "../../../cluster/model.js";
import type { PodIdentity } from "../../../cluster/pod-roles.js";
import { accountsWithRoles } from "../../../cluster/roles.js";
import { hasFinished, nameOf, type Pod } from "../../../kubernetes/pods.js";
import type { KubernetesApi } from "../../../tools/kubernetes.js";
import { counted } from "../../../words.js";
import { storedRoles } from "./admission.js";

const EKS_VARIABLE = "AWS_CONTAINER_CREDENTIALS_FULL_URI";
const EKS_VOLUME = "eks-pod-identity-token";
const MAX_SHOWN = 10;

const containersOf = ({ spec }: Pod) => [...(spec?.containers ?? []), ...(spec?.initContainers ?? [])];

const hasVolume = ({ spec }: Pod, volume: string): boolean =>
  spec?.volumes?.some(({ name }) => name === volume) ?? false;

const lacksPodIdentity = (pod: Pod): boolean =>
  !hasVolume(pod, EKS_VOLUME) && !containersOf(pod).some(({ env }) => env?.some(({ name }) => name === EKS_VARIABLE));

/** A role that the container names itself comes before the added variables, and an added one after them. */
function lacksWebIdentity(pod: Pod, arn: string): boolean {
  const hasAnotherRole = containersOf(pod).some(({ env = [] }) => {
    const added = env.findIndex(({ name }) => name === "AWS_STS_REGIONAL_ENDPOINTS");
    const [role, file] = env
      .slice(added < 0 ? env.length : added)
      .filter(({ name }) => /^AWS_(ROLE_ARN|WEB_)/.test(name));
    return role && file?.value?.startsWith(TOKEN.directory) && role.value !== arn;
  });
  return hasAnotherRole || !hasVolume(pod, TOKEN.volume);
}

/** Whether a pod would get something else if it were created now. */
export type Staleness = (pod: Pod) => boolean;

export async function stalenessIn(api: KubernetesApi, cluster: AwsCluster): Promise<Staleness> {
  const release = cluster.releases.find(injectsRoles);
  const arns = release && (await storedRoles(api, release));
  return (pod) => {
    if (SKIP_LABEL in (pod.metadata.labels ?? {})) return false;
    if (cluster.eks) return lacksPodIdentity(pod);
    const arn = arns?.get(`${pod.metadata.namespace}/${pod.spec?.serviceAccountName}`);
    return arn !== undefined && lacksWebIdentity(pod, arn);
  };
}

/** The pods of a ServiceAccount that have neither finished nor been deleted. */
export async function podsOf(api: KubernetesApi, { namespace, serviceAccount }: PodIdentity): Promise<Pod[]> {
  const fieldSelector = `spec.serviceAccountName=${serviceAccount}`;
  const pods = await api.list<Pod>(`/api/v1/namespaces/${namespace}/pods`, { fieldSelector });
  return pods.filter((pod) => !hasFinished(pod) && !pod.metadata.deletionTimestamp);
}

/** One sentence for each ServiceAccount that has stale pods. */
export async function stalePodFaults(api: KubernetesApi, cluster: AwsCluster, isStale?: Staleness): Promise<string[]> {
  const judge = isStale ?? (await stalenessIn(api, cluster));
  const faults = accountsWithRoles(cluster).map(async (identity) => {
    const stale = (await podsOf(api, identity)).filter(judge);
    if (stale.length === 0) return [];
    const more = stale.length > MAX_SHOWN ? ` and ${stale.length - MAX_SHOWN} more` : "";
    const names = `${stale.slice(0, MAX_SHOWN).map(nameOf).join(", ")}${more}`;
    return `${counted(stale.length, "pod")} started before the IAM role ${identity.role} was in effect: ${names}. A pod gets its role when it is created, so use \`kubectl rollout restart\` on the workloads.`;
  });
  return (await Promise.all(faults)).flat();
}
