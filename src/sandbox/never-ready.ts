/** No pod runs in a sandbox, but some workloads can be seen to lack what they would need to become ready for real. */
import { failure } from "../errors.js";
import { installedReleases } from "../tools/helm-releases.js";
import type { KubernetesApi, KubernetesObject } from "../tools/kubernetes.js";
import { isUsersObject } from "./pods/surroundings.js";

interface ClaimSpec {
  readonly storageClassName?: string | null;
}

interface PodVolume {
  readonly hostPath?: object;
  readonly configMap?: { readonly name: string };
  readonly projected?: { readonly sources?: readonly PodVolume[] };
  readonly persistentVolumeClaim?: { readonly claimName: string };
}

/** Any object, with the fields of those kinds that are read here. */
interface Declared extends KubernetesObject {
  readonly data?: object;
  readonly spec?: ClaimSpec & {
    readonly replicas?: number;
    readonly template?: { readonly spec?: { readonly hostNetwork?: boolean; readonly volumes?: readonly PodVolume[] } };
    readonly volumeClaimTemplates?: readonly Declared[];
  };
}

const SERVICE_NAME = /\.svc\b/;
const DEFAULT_CLASS = "storageclass.kubernetes.io/is-default-class";

const volumesOf = ({ spec }: Declared): PodVolume[] =>
  (spec?.template?.spec?.volumes ?? []).flatMap((volume) => volume.projected?.sources ?? volume);

const workloadsIn = (objects: readonly Declared[]): Declared[] =>
  objects.filter(({ kind = "", spec }) => /^(Deployment|StatefulSet|DaemonSet)$/.test(kind) && spec?.replicas !== 0);

const find = (objects: readonly Declared[], kind: string, name: string | undefined): Declared | undefined =>
  objects.find((one) => one.kind === kind && one.metadata.name === name);

/** For a cluster without DNS: refuses the workloads whose settings name a Service. */
export function refuseWithoutDns(owner: string, objects: readonly Declared[]): void {
  const faults = workloadsIn(objects).flatMap((workload) => {
    const pod = workload.spec?.template?.spec;
    const settings = volumesOf(workload).map(({ configMap }) => find(objects, "ConfigMap", configMap?.name)?.data);
    const needsDns = !pod?.hostNetwork && SERVICE_NAME.test(JSON.stringify([pod, settings]));
    return needsDns
      ? `${workload.kind} ${workload.metadata.name} calls a Service by name, and CoreDNS is not installed yet`
      : [];
  });
  refuse(owner, faults, "Turn that part off for the first `keelson up`, and turn it on again afterwards.");
}

/** Refuses the workloads with a claim that nothing in the cluster could bind. */
export async function refuseWithoutStorage(
  api: KubernetesApi,
  owner: string,
  objects: readonly Declared[],
): Promise<void> {
  const claims = workloadsIn(objects).flatMap((workload) => {
    const named = volumesOf(workload).flatMap(
      ({ persistentVolumeClaim }) => find(objects, "PersistentVolumeClaim", persistentVolumeClaim?.claimName) ?? [],
    );
    return [...named, ...(workload.spec?.volumeClaimTemplates ?? [])].map((claim) => ({ workload, claim }));
  });
  if (claims.length === 0 || (await mayGetStorage(api))) return;
  const classes = await api.list("/apis/storage.k8s.io/v1/storageclasses");
  const faults = claims.flatMap(({ workload, claim }) => {
    const wanted = claim.spec?.storageClassName;
    const exists = classes.some(({ metadata }) =>
      wanted ? metadata.name === wanted : metadata.annotations?.[DEFAULT_CLASS] === "true",
    );
    const missing = wanted ? `the StorageClass ${wanted}` : "a default StorageClass";
    return exists
      ? []
      : `${workload.kind} ${workload.metadata.name} needs ${missing} for its claim ${claim.metadata.name}`;
  });
  refuse(
    owner,
    faults,
    "On AWS, set `storage: true`. Otherwise install a StorageClass, and name it in `after` if need be.",
  );
}

/** A claim can bind to a volume that exists, and a storage system's agents may create their classes when they run. */
async function mayGetStorage(api: KubernetesApi): Promise<boolean> {
  const [volumes, daemons, releases] = await Promise.all([
    api.list("/api/v1/persistentvolumes"),
    api.list<Declared>("/apis/apps/v1/daemonsets"),
    installedReleases(api),
  ]);
  return (
    volumes.length > 0 ||
    daemons.some((one) => isUsersObject(one, releases) && volumesOf(one).some(({ hostPath }) => hostPath))
  );
}

function refuse(owner: string, faults: readonly string[], hint: string): void {
  if (faults.length > 0)
    throw failure("unhealthy", `${owner} would never become ready:\n  ${faults.join("\n  ")}`, hint);
}
