import type { AwsCluster } from "../../cluster/model.js";
import type { Change } from "../../engine/events.js";
import type { Remarks } from "../../engine/run.js";
import { KeelsonError, messageOf } from "../../errors.js";
import type { KubernetesApi, KubernetesObject } from "../../tools/kubernetes.js";
import { poll } from "../../tools/poll.js";
import { listOf } from "../../words.js";
import { connect } from "./connect.js";
import type { AwsSession } from "./context.js";

interface Service extends KubernetesObject {
  readonly spec: { readonly type?: string };
}

interface Volume extends KubernetesObject {
  readonly spec: {
    readonly persistentVolumeReclaimPolicy?: string;
    readonly claimRef?: { readonly namespace: string; readonly name: string };
  };
}

interface Pod extends KubernetesObject {
  readonly spec: { readonly volumes?: readonly { readonly persistentVolumeClaim?: { readonly claimName: string } }[] };
}

const PATIENCE = 300_000;

/**
 * The Services and volumes behind which a controller in the cluster may have made something in the cloud. Only that
 * controller can delete it, so they must go while it still runs.
 */
export class CloudOwners {
  /** Why they cannot be seen, if so. `down` goes on regardless. */
  readonly obstacle: string | undefined;
  readonly #session: AwsSession;
  readonly #api: KubernetesApi | undefined;
  readonly #services: readonly Service[];
  readonly #volumes: readonly Volume[];

  private constructor(
    session: AwsSession,
    found: { api: KubernetesApi; services: Service[]; volumes: Volume[] } | string,
  ) {
    const { api = undefined, services = [], volumes = [] } = typeof found === "string" ? {} : found;
    this.obstacle = typeof found === "string" ? found : undefined;
    this.#session = session;
    this.#api = api;
    this.#services = services.filter(({ spec }) => spec.type === "LoadBalancer");
    this.#volumes = volumes.filter(({ metadata }) => metadata.annotations?.["pv.kubernetes.io/provisioned-by"]);
  }

  static async find(session: AwsSession, cluster: AwsCluster): Promise<CloudOwners> {
    try {
      const api = await connect(session, cluster);
      if (!api) return new CloudOwners(session, "The API never came up");
      const [services, volumes] = await Promise.all([
        api.list<Service>("/api/v1/services"),
        api.list<Volume>("/api/v1/persistentvolumes"),
      ]);
      return new CloudOwners(session, { api, services, volumes });
    } catch (error) {
      if (!(error instanceof KeelsonError)) throw error;
      return new CloudOwners(session, `${error.message}. Load balancers and volumes that the cluster made may remain`);
    }
  }

  get #deletable(): Volume[] {
    return this.#volumes.filter(({ spec }) => spec.persistentVolumeReclaimPolicy === "Delete");
  }

  get changes(): Change[] {
    return [
      ...this.#services.map(
        ({ metadata }): Change => ({ address: `service.${metadata.namespace}/${metadata.name}`, action: "delete" }),
      ),
      ...this.#deletable.map(({ metadata, spec: { claimRef: claim } }): Change => {
        return {
          address: `volume.${metadata.name}`,
          action: "delete",
          loses: `the data of the claim ${claim?.namespace}/${claim?.name}`,
        };
      }),
    ];
  }

  get notes(): string[] {
    const retained = this.#volumes
      .filter((volume) => !this.#deletable.includes(volume))
      .map(({ metadata }) => metadata.name);
    return [
      ...(retained.length > 0
        ? [`These volumes are set to be retained, so their disks stay: ${listOf(retained)}.`]
        : []),
      ...(this.obstacle && this.#session.record?.founded ? [`${this.obstacle}.`] : []),
    ];
  }

  /** Never fails: what stays is named, and must not keep the machines running. */
  async remove(remarks: Remarks): Promise<void> {
    const { run, world } = this.#session;
    const api = this.#api;
    if (!api) return;
    const services = this.#services.map(
      ({ metadata }) => `/api/v1/namespaces/${metadata.namespace}/services/${metadata.name}`,
    );
    let left = [...services, ...this.#deletable.map(({ metadata }) => `/api/v1/persistentvolumes/${metadata.name}`)];
    try {
      for (const path of services) await api.remove(path);
      for (const { spec } of this.#deletable) if (spec.claimRef) await removeClaim(api, spec.claimRef);
      const look = async (): Promise<true | undefined> => {
        const present = await Promise.all(left.map((path) => api.get(path)));
        left = left.filter((_, index) => present[index]);
        return left.length === 0 || undefined;
      };
      // Without images there is no controller to wait for.
      await poll(look, {
        milliseconds: world.machines.lacking.images ? 0 : PATIENCE,
        interval: 2000,
        signal: run.signal,
      });
    } catch (error) {
      run.signal?.throwIfAborted();
      run.notify(messageOf(error));
    }
    if (left.length === 0) return;
    remarks.detail = `${left.length} of ${this.changes.length} remain`;
    run.notify(`Look in the account for what these may have left behind:\n  ${left.join("\n  ")}`);
  }
}

/** A claim stays while a pod uses it, and a StatefulSet would make both again. */
async function removeClaim(
  api: KubernetesApi,
  { namespace, name }: { namespace: string; name: string },
): Promise<void> {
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
