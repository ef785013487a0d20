/**
 * Controllers in the cluster create load balancers for Services and disks for volumes. Only those controllers can
 * delete them, so `down` deletes the Services and volumes while the cluster still runs.
 */
import type { Change } from "../../engine/events.js";
import type { Phase, StepOutput } from "../../engine/phase.js";
import { KeelsonError, messageOf } from "../../errors.js";
import type { KubernetesApi, KubernetesObject } from "../../tools/kubernetes.js";
import { listOf } from "../../words.js";
import type { AwsContext } from "./context.js";

interface Service extends KubernetesObject {
  readonly spec: { readonly type?: string };
}

interface Claim {
  readonly namespace: string;
  readonly name: string;
}

interface Volume extends KubernetesObject {
  readonly spec: { readonly persistentVolumeReclaimPolicy?: string; readonly claimRef?: Claim };
}

interface Pod extends KubernetesObject {
  readonly spec: { readonly volumes?: readonly { readonly persistentVolumeClaim?: { readonly claimName: string } }[] };
}

interface Owners {
  readonly api: KubernetesApi;
  readonly services: readonly Service[];
  readonly volumes: readonly Volume[];
  readonly retained: readonly Volume[];
}

const LABEL = { id: "owners", title: "Delete load balancers and volumes" };

export async function planCloudResources(context: AwsContext): Promise<{ phase: Phase; notes: string[] }> {
  const owners = await findOwners(context);
  if (typeof owners === "string") {
    // A dead API must never block `down`.
    const phase = { ...LABEL, changes: [], blockedBy: owners, run: () => Promise.resolve() };
    return { phase, notes: context.session.record?.founded ? [`${owners}.`] : [] };
  }
  const retained = listOf(owners.retained.map(({ metadata }) => metadata.name));
  return {
    phase: { ...LABEL, changes: changesOf(owners), run: (step) => deleteOwners(context, owners, step) },
    notes: retained ? [`These volumes are set to be retained, so their disks stay: ${retained}.`] : [],
  };
}

/** Gives the reason instead when the cluster cannot be asked. */
async function findOwners(context: AwsContext): Promise<Owners | string> {
  try {
    const { api } = (await context.connect()) ?? {};
    if (!api) return "The API never came up";
    const [services, volumes] = await Promise.all([
      api.list<Service>("/api/v1/services"),
      api.list<Volume>("/api/v1/persistentvolumes"),
    ]);
    const provisioned = volumes.filter(({ metadata }) => metadata.annotations?.["pv.kubernetes.io/provisioned-by"]);
    const isDeleted = ({ spec }: Volume): boolean => spec.persistentVolumeReclaimPolicy === "Delete";
    return {
      api,
      services: services.filter(({ spec }) => spec.type === "LoadBalancer"),
      volumes: provisioned.filter(isDeleted),
      retained: provisioned.filter((volume) => !isDeleted(volume)),
    };
  } catch (error) {
    if (!(error instanceof KeelsonError)) throw error;
    return `${error.message}. Load balancers and volumes that the cluster made may remain`;
  }
}

function changesOf({ services, volumes }: Owners): Change[] {
  return [
    ...services.map(
      ({ metadata }): Change => ({ address: `service.${metadata.namespace}/${metadata.name}`, action: "delete" }),
    ),
    ...volumes.map(({ metadata, spec: { claimRef: claim } }): Change => {
      const loses = `the data of the claim ${claim?.namespace}/${claim?.name}`;
      return { address: `volume.${metadata.name}`, action: "delete", loses };
    }),
  ];
}

/** This names what remains and does not fail, because a leftover must not keep the instances running. */
async function deleteOwners(
  { session, run }: AwsContext,
  { api, services, volumes }: Owners,
  step: StepOutput,
): Promise<void> {
  const servicePaths = services.map(
    ({ metadata }) => `/api/v1/namespaces/${metadata.namespace}/services/${metadata.name}`,
  );
  const paths = [...servicePaths, ...volumes.map(({ metadata }) => `/api/v1/persistentvolumes/${metadata.name}`)];
  let left: readonly string[] = paths;
  try {
    for (const path of servicePaths) await api.remove(path);
    for (const { spec } of volumes) if (spec.claimRef) await deleteClaim(api, spec.claimRef);
    left = await session.world.workloads.awaitDeletion(session, api, paths);
  } catch (error) {
    run.signal?.throwIfAborted();
    run.notify(messageOf(error));
  }
  if (left.length === 0) return;
  step.detail = `${left.length} of ${paths.length} remain`;
  run.notify(
    `Look in the account for load balancers and disks that these objects may have left:\n  ${left.join("\n  ")}`,
  );
}

/** A claim is not deleted while a pod uses it, and a StatefulSet would create both again. */
async function deleteClaim(api: KubernetesApi, { namespace, name }: Claim): Promise<void> {
  const pods = await api.list<Pod>(`/api/v1/namespaces/${namespace}/pods`);
  const users = pods.filter(({ spec }) =>
    spec.volumes?.some((volume) => volume.persistentVolumeClaim?.claimName === name),
  );
  for (const owner of users.flatMap(({ metadata }) => metadata.ownerReferences ?? [])) {
    if (owner.kind === "StatefulSet")
      await api.remove(`/apis/apps/v1/namespaces/${namespace}/statefulsets/${owner.name}`);
  }
  await api.remove(`/api/v1/namespaces/${namespace}/persistentvolumeclaims/${name}`);
  for (const { metadata } of users) await api.remove(`/api/v1/namespaces/${namespace}/pods/${metadata.name}`);
}
