import { type Backend, boundsOf, Chooser, type Place } from "./backends.js";
import type { Configuration } from "./settings.js";
import { type Node, PROXY_ANNOTATION, type Service, type Slice } from "./watch/objects.js";

/** One port of the floating IP. A listener holds only numbers and validated addresses, and no text from the cluster. */
export interface Listener {
  readonly protocol: "tcp" | "udp";
  readonly port: number;
  /** The first and last address of each allowed source range. Absent when every source is allowed. */
  readonly sources?: readonly (readonly [number, number])[];
  readonly proxyProtocol?: 1 | 2;
  readonly backends: readonly Backend[];
}

interface Remark {
  readonly reason: string;
  readonly message: string;
}

export interface Verdict {
  readonly service: Service;
  readonly served: { readonly port: number; readonly protocol: string }[];
  readonly refusals: Remark[];
  readonly warnings: Remark[];
}

export interface Snapshot {
  readonly services: Iterable<Service>;
  readonly slices: Iterable<Slice>;
  readonly nodes: Iterable<Node>;
  /** TCP ports that another process on the instance is listening on. */
  readonly occupied?: ReadonlySet<number>;
}

const PROXY_VERSIONS: ReadonlyMap<string | undefined, Listener["proxyProtocol"]> = new Map([
  [undefined, undefined],
  ["v1", 1],
  ["v2", 2],
]);

/** Computes what the edge should serve. Both instances compute the same result from the same objects. */
export function route(
  edge: Place & Pick<Configuration, "ports">,
  { services, slices, nodes, occupied }: Snapshot,
): { listeners: Listener[]; verdicts: Verdict[] } {
  const chooser = new Chooser(edge, nodes);
  const byService = new Map<string, Slice[]>();
  for (const slice of slices) byService.set(slice.service, [...(byService.get(slice.service) ?? []), slice]);
  const verdicts = Array.from(services, (service): Verdict => ({ service, served: [], refusals: [], warnings: [] }));
  const holders = holdersOf(verdicts.map(({ service }) => service));

  const listeners: Listener[] = [];
  for (const { service, served, refusals, warnings } of verdicts) {
    const own = byService.get(nameOf(service)) ?? [];
    const warning = chooser.warningFor(service, own);
    if (warning) warnings.push({ reason: "UnreachableZone", message: warning });
    for (const wanted of service.ports) {
      const { port, protocol: written } = wanted;
      const protocol = written === "TCP" ? "tcp" : "udp";
      const holder = holders.get(`${port}/${written}`) ?? service;
      const refuse = (reason: string, why: string): void =>
        void refusals.push({ reason, message: `Port ${port}/${written} is not served: ${why}` });
      const declared = edge.ports.some(
        (range) => range.protocol === protocol && range.first <= port && port <= range.last,
      );

      if (!declared || written === "SCTP")
        refuse("PortNotDeclared", "the edge's `ports` in the cluster file do not include it");
      else if (holder !== service) refuse("PortTaken", `the Service ${nameOf(holder)} already uses it`);
      else if (protocol === "tcp" && occupied?.has(port))
        refuse("PortTaken", "another process on the edge instance is listening on it");
      else if (!PROXY_VERSIONS.has(service.proxyProtocol))
        refuse("InvalidAnnotation", `${PROXY_ANNOTATION} takes v1 or v2`);
      else {
        const backends = chooser.backendsOf(service, wanted, own);
        if (!backends) {
          refuse(
            "NoNodePort",
            "the edge cannot reach the pods directly, so the Service needs allocateLoadBalancerNodePorts",
          );
          continue;
        }
        const proxyProtocol = protocol === "tcp" ? PROXY_VERSIONS.get(service.proxyProtocol) : undefined;
        listeners.push({ protocol, port, sources: sourcesOf(service), proxyProtocol, backends });
        served.push({ port, protocol: written });
      }
    }
  }
  return { listeners: listeners.sort((a, b) => a.port - b.port), verdicts };
}

const nameOf = ({ namespace, name }: Service): string => `${namespace}/${name}`;

/** A port stays with the Service whose status lists it. A free port goes to the oldest Service that requests it. */
function holdersOf(services: readonly Service[]): Map<string, Service> {
  const rank = (service: Service): string => `${service.created} ${nameOf(service)}`;
  const oldestFirst = services.toSorted((a, b) => (rank(a) < rank(b) ? -1 : 1));
  const holders = new Map<string, Service>();
  for (const incumbents of [true, false]) {
    for (const service of oldestFirst) {
      const held = service.ingress.flatMap(({ ports = [] }) => ports);
      for (const { port, protocol } of service.ports) {
        const eligible = !incumbents || held.some((one) => one.port === port && one.protocol === protocol);
        if (eligible && !holders.has(`${port}/${protocol}`)) holders.set(`${port}/${protocol}`, service);
      }
    }
  }
  return holders;
}

/** A list with no IPv4 range allows no source. Nested ranges are dropped, because nftables rejects them. */
function sourcesOf({ sourceRanges }: Service): Listener["sources"] {
  if (sourceRanges.length === 0) return undefined;
  const all = sourceRanges.map(boundsOf).filter((bounds) => bounds !== undefined);
  const widest: [number, number][] = [];
  for (const bounds of all.sort((a, b) => a[0] - b[0] || b[1] - a[1]))
    if (bounds[0] > (widest.at(-1)?.[1] ?? -1)) widest.push(bounds);
  return widest;
}
