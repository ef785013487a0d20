import { hasLoadBalancers } from "../../../cluster/load-balancers.js";
import type { AwsCluster } from "../../../cluster/model.js";
import { LABEL } from "../../../cluster/names.js";
import { drain, nodePath, uncordon } from "../../../kubernetes/drain.js";
import { strandedPods } from "../../../kubernetes/zonal-volumes.js";
import type { Machine } from "../../../tools/aws/instances.js";
import type { KubernetesApi, Node } from "../../../tools/kubernetes.js";
import type { ClusterWaiter } from "../cluster-waiter.js";
import type { AwsContext } from "../context.js";
import { nodesByInstance } from "../instances.js";

/** How long the edges take to stop sending new connections to a node's ports. */
const EDGE_GRACE_MS = 3000;
/** The same for AWS's load balancers, whose controller must first deregister the node. */
const LOAD_BALANCER_GRACE_MS = 90_000;

/** The Kubernetes side of the pools' instances. */
export class WorkerNodes {
  readonly #context: AwsContext;
  readonly #cluster: AwsCluster;
  readonly #waiter: ClusterWaiter;
  #api: Promise<KubernetesApi> | undefined;

  constructor(context: AwsContext, cluster: AwsCluster, waiter: ClusterWaiter) {
    this.#context = context;
    this.#cluster = cluster;
    this.#waiter = waiter;
  }

  /** The Node of each of these instances that has one, by instance id. */
  async find(machines: readonly Machine[]): Promise<Map<string, Node>> {
    const ids = new Set(machines.map(({ id }) => id));
    return new Map([...nodesByInstance(await (await this.#connect()).nodes())].filter(([id]) => ids.has(id)));
  }

  /** The pods that a drain of this instance would leave Pending, away from the zone of their volumes. */
  async strandedPods(machine: Machine): Promise<string[]> {
    const name = (await this.find([machine])).get(machine.id)?.metadata.name;
    return name ? strandedPods(await this.#connect(), name) : [];
  }

  /** Drains an instance's node and takes it out of the load balancers. Gives the node's name, if there is a node. */
  async retire(machine: Machine): Promise<string | undefined> {
    const { run, session } = this.#context;
    const name = (await this.find([machine])).get(machine.id)?.metadata.name;
    if (!name) return undefined;
    const api = await this.#connect();
    await drain(run, api, name, session.timeoutSeconds);
    await api.merge(nodePath(name), { metadata: { labels: { [LABEL.excludeFromLoadBalancers]: "true" } } });
    const edgeGrace = this.#cluster.edges.length > 0 ? EDGE_GRACE_MS : 0;
    await run.sleep((await hasAwsLoadBalancer(api, this.#cluster)) ? LOAD_BALANCER_GRACE_MS : edgeGrace);
    return name;
  }

  async remove(name: string): Promise<void> {
    await (await this.#connect()).remove(nodePath(name));
  }

  /** An interrupted roll whose edit was then undone can leave a node cordoned that is to stay. */
  async uncordonAll(): Promise<void> {
    const api = await this.#connect();
    for (const node of await api.nodes()) await uncordon(api, node);
  }

  #connect(): Promise<KubernetesApi> {
    this.#api ??= this.#waiter.api();
    return this.#api;
  }
}

/** Only AWS's load balancers give a Service or an Ingress a host name instead of an address. */
async function hasAwsLoadBalancer(api: KubernetesApi, cluster: AwsCluster): Promise<boolean> {
  type Frontend = { status?: { loadBalancer?: { ingress?: { hostname?: string }[] } } };
  const services = await api.list<Frontend>("/api/v1/services");
  const ingresses = hasLoadBalancers(cluster) ? await api.list<Frontend>("/apis/networking.k8s.io/v1/ingresses") : [];
  return [...services, ...ingresses].some(({ status }) =>
    status?.loadBalancer?.ingress?.some(({ hostname }) => hostname),
  );
}
