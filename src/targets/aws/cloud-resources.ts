/**
 * Controllers in the cluster create load balancers for Ingresses, Gateways and Services, and disks for volumes. So that
 * those controllers delete them, `down` deletes these objects while the cluster still runs.
 */
import type { Change } from "../../engine/events.js";
import type { Phase, StepOutput } from "../../engine/phase.js";
import { KeelsonError, messageOf } from "../../errors.js";
import type { Pod } from "../../kubernetes/pods.js";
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

/** An object for which a controller may have created a load balancer. */
interface Frontend {
  readonly address: string;
  readonly path: string;
}

interface Owners {
  readonly api: KubernetesApi;
  readonly frontends: readonly Frontend[];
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
    const [frontends, volumes] = await Promise.all([findFrontends(api), api.list<Volume>("/api/v1/persistentvolumes")]);
    const provisioned = volumes.filter(({ metadata }) => metadata.annotations?.["pv.kubernetes.io/provisioned-by"]);
    const isDeleted = ({ spec }: Volume): boolean => spec.persistentVolumeReclaimPolicy === "Delete";
    return {
      api,
      frontends,
      volumes: provisioned.filter(isDeleted),
      retained: provisioned.filter((volume) => !isDeleted(volume)),
    };
  } catch (error) {
    if (!(error instanceof KeelsonError)) throw error;
    return `${error.message}. Load balancers and volumes that the cluster made may remain`;
  }
}

/** Services come last, because the controller of an Ingress or a Gateway would create its Service again. */
async function findFrontends(api: KubernetesApi): Promise<Frontend[]> {
  const find = async (kind: string, base: string, plural: string): Promise<Frontend[]> => {
    // A cluster may have the Gateway API's routes without its Gateways.
    const { items = [] } = (await api.get<{ items: Service[] }>(`${base}/${plural}`)) ?? {};
    return items
      .filter(({ spec }) => kind !== "service" || spec.type === "LoadBalancer")
      .map(({ metadata: { namespace, name } }) => ({
        address: `${kind}.${namespace}/${name}`,
        path: `${base}/namespaces/${namespace}/${plural}/${name}`,
      }));
  };
  const group = await api.get<{ preferredVersion: { groupVersion: string } }>("/apis/gateway.networking.k8s.io");
  const found = await Promise.all([
    find("ingress", "/apis/networking.k8s.io/v1", "ingresses"),
    group ? find("gateway", `/apis/${group.preferredVersion.groupVersion}`, "gateways") : [],
    find("service", "/api/v1", "services"),
  ]);
  return found.flat();
}

function changesOf({ frontends, volumes }: Owners): Change[] {
  return [
    ...frontends.map(({ address }): Change => ({ address, action: "delete" })),
    ...volumes.map(({ metadata, spec: { claimRef: claim } }): Change => {
      const loses = `the data of the claim ${claim?.namespace}/${claim?.name}`;
      return { address: `volume.${metadata.name}`, action: "delete", loses };
    }),
  ];
}

/** This names what remains and does not fail, because a leftover must not keep the instances running. */
async function deleteOwners(
  { session, run }: AwsContext,
  { api, frontends, volumes }: Owners,
  step: StepOutput,
): Promise<void> {
  const paths = [
    ...frontends.map(({ path }) => path),
    ...volumes.map(({ metadata }) => `/api/v1/persistentvolumes/${metadata.name}`),
  ];
  let left: readonly string[] = paths;
  try {
    for (const { path } of frontends) await api.remove(path);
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
    spec?.volumes?.some((volume) => volume.persistentVolumeClaim?.claimName === name),
  );
  for (const owner of users.flatMap(({ metadata }) => metadata.ownerReferences ?? [])) {
    if (owner.kind === "StatefulSet")
      await api.remove(`/apis/apps/v1/namespaces/${namespace}/statefulsets/${owner.name}`);
  }
  await api.remove(`/api/v1/namespaces/${namespace}/persistentvolumeclaims/${name}`);
  for (const { metadata } of users) await api.remove(`/api/v1/namespaces/${namespace}/pods/${metadata.name}`);
}
