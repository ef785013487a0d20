import type { RawService } from "../../../agent/settings.js";
import { NODE_PORTS } from "../../../catalog/kubernetes.js";
import { classOf } from "../../../cluster/edges.js";
import { Helper } from "./traffic.js";
import type { Trial } from "./trial.js";

/** Webhooks commonly leave this namespace alone, and in a sandbox none of them runs. */
export const NAMESPACE = "kube-system";
export const SERVICES = `/api/v1/namespaces/${NAMESPACE}/services`;
export const SLICES = `/apis/discovery.k8s.io/v1/namespaces/${NAMESPACE}/endpointslices`;

const NAME = "keelson-edge-drill";
/** Both the backends' ports and the node ports. Kubernetes hands the lowest out last. */
export const BACKEND_PORTS = { tcp: NODE_PORTS[0] + 83, udp: NODE_PORTS[0] + 84 };

export interface Port {
  readonly protocol: "tcp" | "udp";
  readonly port: number;
}

/** A Service of an edge, with backends that say who they are. */
export class Workload {
  readonly name = NAME;
  /** The first declared port of each protocol. TCP comes first. */
  readonly ports: readonly Port[];
  /** Addresses of the VPC at which stand-in backends listen. There is none where real pods run. */
  readonly backends: readonly string[];
  readonly #trial: Trial;

  private constructor(trial: Trial) {
    const { edge, stage } = trial;
    const protocols = stage.sandbox.lab ? (["tcp"] as const) : (["tcp", "udp"] as const);
    const subnet = stage.cluster.network.zones[0]?.private;
    this.#trial = trial;
    this.ports = protocols.flatMap((protocol) => {
      const port = edge.ports.find((range) => range.protocol === protocol)?.first;
      return port ? [{ protocol, port }] : [];
    });
    this.backends = subnet && !stage.sandbox.lab ? [2, 3].map((back) => subnet.address(subnet.size - back)) : [];
  }

  static async publish(trial: Trial): Promise<Workload> {
    const workload = new Workload(trial);
    await workload.#makeRoom();
    await (trial.stage.sandbox.lab ? workload.#runPod() : workload.#runStandIns());
    await workload.createService(NAME, workload.ports, true);
    if (workload.backends.length > 0) await workload.serveFrom(workload.backends);
    return workload;
  }

  async createService(name: string, ports: readonly Port[], backed = false): Promise<void> {
    const { edge, stage } = this.#trial;
    const pods = stage.sandbox.lab !== undefined;
    await this.#create(SERVICES, name, {
      spec: {
        type: "LoadBalancer",
        loadBalancerClass: classOf(edge.name),
        // So that each stand-in node serves only while it has an endpoint.
        externalTrafficPolicy: pods ? "Cluster" : "Local",
        selector: pods && backed ? { [NAME]: "server" } : undefined,
        ports: ports.map(({ protocol, port }) => {
          const targetPort = BACKEND_PORTS[protocol];
          const nodePort = backed && !pods ? targetPort : undefined;
          return { name: protocol, protocol: protocol.toUpperCase(), port, targetPort, nodePort };
        }),
      },
    });
  }

  /** Makes these stand-ins the Service's endpoints. */
  async serveFrom(addresses: readonly string[]): Promise<void> {
    const { api, edge } = this.#trial;
    this.#trial.afterwards(() => api.remove(`${SLICES}/${NAME}`));
    await api.apply(`${SLICES}/${NAME}`, {
      apiVersion: "discovery.k8s.io/v1",
      kind: "EndpointSlice",
      metadata: { name: NAME, labels: { "kubernetes.io/service-name": NAME } },
      addressType: "IPv4",
      ports: this.ports.map(({ protocol }) => ({
        name: protocol,
        protocol: protocol.toUpperCase(),
        port: BACKEND_PORTS[protocol],
      })),
      endpoints: addresses.map((address) => ({ addresses: [address], zone: edge.zone, nodeName: nodeAt(address) })),
    });
  }

  /** The cluster is thrown away, so a Service of the file's own can give its port up. */
  async #makeRoom(): Promise<void> {
    const { api, edge } = this.#trial;
    for (const { metadata, spec } of await api.list<RawService>("/api/v1/services")) {
      const clashes = spec.ports?.some(({ port }) => this.ports.some((own) => own.port === port));
      if (clashes && spec.loadBalancerClass === classOf(edge.name))
        await api.remove(`/api/v1/namespaces/${metadata.namespace}/services/${metadata.name}`);
    }
  }

  async #runStandIns(): Promise<void> {
    const trial = this.#trial;
    for (const address of this.backends) {
      await trial.onRouter("ip", "address", "replace", `${address}/32`, "dev", "lo");
      if (trial.stage.cluster.eks) continue;
      await this.#create("/api/v1/nodes", nodeAt(address), {
        metadata: { labels: { "topology.kubernetes.io/zone": trial.edge.zone } },
        status: { addresses: [{ type: "InternalIP", address }], conditions: [{ type: "Ready", status: "True" }] },
      });
    }
    const server = new Helper(
      trial.network.onRouter(),
      "backend",
      BACKEND_PORTS.tcp,
      BACKEND_PORTS.udp,
      ...this.backends,
    );
    trial.afterwards(() => server.stop());
    await server.nextLine();
  }

  #runPod(): Promise<void> {
    const serve = `mkdir /www && echo pod >/www/index.html && exec httpd -f -p ${BACKEND_PORTS.tcp} -h /www`;
    return this.#create(`/api/v1/namespaces/${NAMESPACE}/pods`, NAME, {
      metadata: { labels: { [NAME]: "server" } },
      spec: {
        tolerations: [{ operator: "Exists" }],
        terminationGracePeriodSeconds: 0,
        containers: [{ name: "server", image: "busybox", command: ["sh", "-c", serve] }],
      },
    });
  }

  async #create(
    collection: string,
    name: string,
    object: { metadata?: object; spec?: object; status?: object },
  ): Promise<void> {
    const { api } = this.#trial;
    await api.create(collection, { ...object, metadata: { ...object.metadata, name } });
    this.#trial.afterwards(() => api.remove(`${collection}/${name}`));
  }
}

const nodeAt = (address: string): string => `${NAME}-${address.replaceAll(".", "-")}`;
