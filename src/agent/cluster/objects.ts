/** The little that the agent keeps of the cluster's objects. */

type Strings = Readonly<Record<string, string | undefined>>;

export interface Metadata {
  readonly name: string;
  readonly namespace?: string;
  readonly uid: string;
  readonly resourceVersion: string;
  readonly creationTimestamp: string;
  readonly deletionTimestamp?: string;
  readonly labels?: Strings;
  readonly annotations?: Strings;
}

export interface Ingress {
  readonly ip?: string;
  readonly ipMode?: string;
  readonly ports?: readonly { readonly port: number; readonly protocol: string }[];
}

interface ServicePort {
  readonly name?: string;
  readonly protocol: string;
  readonly port: number;
  readonly nodePort?: number;
}

export interface RawService {
  readonly metadata: Metadata;
  readonly spec: {
    readonly type: string;
    readonly loadBalancerClass?: string;
    readonly loadBalancerSourceRanges?: readonly string[];
    readonly externalTrafficPolicy?: string;
    readonly ports?: readonly ServicePort[];
  };
  readonly status?: { readonly loadBalancer?: { readonly ingress?: readonly Ingress[] } };
}

export interface Service {
  readonly namespace: string;
  readonly name: string;
  readonly uid: string;
  readonly created: string;
  readonly ports: readonly ServicePort[];
  readonly local: boolean;
  readonly sourceRanges: readonly string[];
  readonly proxyProtocol: string | undefined;
  /** What its status says. */
  readonly ingress: readonly Ingress[];
}

export const PROXY_ANNOTATION = "keelson/proxy-protocol";
const RANGES_ANNOTATION = "service.beta.kubernetes.io/load-balancer-source-ranges";

/** Nothing unless it is this edge's. */
export function serviceOf({ metadata, spec, status }: RawService, className: string): Service | undefined {
  if (spec.type !== "LoadBalancer" || spec.loadBalancerClass !== className) return undefined;
  const { namespace = "", name, uid, creationTimestamp: created, annotations = {} } = metadata;
  const ranges = spec.loadBalancerSourceRanges ?? annotations[RANGES_ANNOTATION]?.split(",") ?? [];
  return {
    namespace,
    name,
    uid,
    created,
    ports: spec.ports ?? [],
    local: spec.externalTrafficPolicy === "Local",
    sourceRanges: ranges.map((range) => range.trim()).filter(Boolean),
    proxyProtocol: annotations[PROXY_ANNOTATION],
    ingress: status?.loadBalancer?.ingress ?? [],
  };
}

export interface RawSlice {
  readonly metadata: Metadata;
  readonly addressType: string;
  readonly ports?: readonly { readonly name?: string; readonly port?: number }[] | null;
  readonly endpoints?:
    | readonly {
        readonly addresses: readonly string[];
        readonly conditions?: { readonly ready?: boolean; readonly serving?: boolean; readonly terminating?: boolean };
        readonly nodeName?: string;
        readonly zone?: string;
      }[]
    | null;
}

export interface Endpoint {
  readonly address: string;
  /** If not, it is terminating and still serves. */
  readonly ready: boolean;
  readonly node: string | undefined;
  readonly zone: string | undefined;
}

export interface Slice {
  /** `namespace/name` */
  readonly service: string;
  readonly ports: NonNullable<RawSlice["ports"]>;
  readonly endpoints: readonly Endpoint[];
}

export function sliceOf({ metadata, addressType, ports, endpoints }: RawSlice): Slice | undefined {
  const service = metadata.labels?.["kubernetes.io/service-name"];
  if (!service || addressType !== "IPv4") return undefined;
  return {
    service: `${metadata.namespace}/${service}`,
    ports: ports ?? [],
    endpoints: (endpoints ?? []).flatMap(({ addresses: [address = ""], conditions = {}, nodeName: node, zone }) => {
      const { ready = true, serving = true, terminating = false } = conditions;
      return ready || (serving && terminating) ? [{ address, ready, node, zone }] : [];
    }),
  };
}

export interface RawNode {
  readonly metadata: Metadata;
  readonly spec?: { readonly unschedulable?: boolean; readonly taints?: readonly { readonly key: string }[] };
  readonly status?: {
    readonly addresses?: readonly { readonly type: string; readonly address: string }[];
    readonly conditions?: readonly { readonly type: string; readonly status: string }[];
  };
}

export interface Node {
  readonly name: string;
  readonly address: string;
  readonly zone: string | undefined;
  readonly ready: boolean;
  /** It is about to go, or has asked to be left out of load balancers. */
  readonly shunned: boolean;
}

export function nodeOf({ metadata: { name, labels = {} }, spec, status }: RawNode): Node {
  const leaving = spec?.unschedulable || spec?.taints?.some(({ key }) => key === "ToBeDeletedByClusterAutoscaler");
  return {
    name,
    address:
      status?.addresses?.find(({ type, address }) => type === "InternalIP" && address.includes("."))?.address ?? "",
    zone: labels["topology.kubernetes.io/zone"],
    ready: status?.conditions?.some((condition) => condition.type === "Ready" && condition.status === "True") ?? false,
    shunned: leaving || "node.kubernetes.io/exclude-from-external-load-balancers" in labels,
  };
}
