import { isIPv4 } from "node:net";
import type { Configuration } from "./settings.js";
import type { Endpoint, Node, Service, Slice } from "./watch/objects.js";

export interface Backend {
  readonly address: string;
  readonly port: number;
  readonly weight: number;
  /** A backend in another zone, which gets traffic only while no backend in the edge's own zone is up. */
  readonly backup: boolean;
}

export type Place = Pick<Configuration, "zone" | "vpc" | "routablePods">;

/** The highest server weight that HAProxy accepts. */
const MAX_WEIGHT = 256;

const valueOfAddress = (address: string): number =>
  address.split(".").reduce((sum, part) => sum * 256 + Number(part), 0);

/** Returns the first and last address of a CIDR block, or `undefined` unless the block is valid IPv4. */
export function boundsOf(range: string): [first: number, last: number] | undefined {
  const [address = "", prefix = ""] = range.split("/");
  if (!isIPv4(address) || !/^([12]?\d|3[0-2])$/.test(prefix)) return undefined;
  const size = 2 ** (32 - Number(prefix));
  const first = Math.floor(valueOfAddress(address) / size) * size;
  return [first, first + size - 1];
}

/** Chooses where a Service's traffic goes. */
export class Chooser {
  readonly #place: Place;
  readonly #nodes: ReadonlyMap<string, Node>;
  readonly #vpc: readonly [number, number];

  constructor(place: Place, nodes: Iterable<Node>) {
    this.#place = place;
    this.#nodes = new Map(Array.from(nodes, (node) => [node.name, node]));
    this.#vpc = boundsOf(place.vpc) ?? [0, -1];
  }

  /** Returns `undefined` when the traffic must go through a node port and the Service has none. */
  backendsOf(
    service: Service,
    { name = "", nodePort }: Service["ports"][number],
    slices: readonly Slice[],
  ): Backend[] | undefined {
    // Some Services, such as Cilium's ingress, have a placeholder endpoint and are served by every node.
    const direct =
      this.#place.routablePods &&
      slices.every(({ endpoints }) => endpoints.every(({ address }) => this.#inVpc(address)));
    if (direct) return this.#pods(slices, name);
    if (!nodePort) return undefined;
    const endpoints = slices.flatMap((slice) => slice.endpoints);
    const weights = service.local && endpoints.some(({ node }) => node) ? this.#hosts(endpoints) : this.#everyNode();
    if (endpoints.length === 0) return [];
    return [...weights].map(([{ address, zone }, weight]) => this.#backend(address, nodePort, zone, weight));
  }

  /** Explains why some of a Service's connections will fail whichever backends are chosen, if they will. */
  warningFor({ local }: Service, slices: readonly Slice[]): string | undefined {
    const zones = slices.flatMap(({ endpoints }) =>
      endpoints.map(({ zone, node }) => zone ?? this.#nodes.get(node ?? "")?.zone),
    );
    if (zones.every((zone) => this.#reaches(zone))) return undefined;
    if (!zones.some((zone) => this.#reaches(zone)))
      return "All of the Service's pods are in other Wavelength zones, which the edge cannot reach";
    if (local || this.#place.routablePods) return undefined;
    return "Nodes may forward the Service's traffic to another Wavelength zone, which they cannot reach. Set externalTrafficPolicy: Local";
  }

  #pods(slices: readonly Slice[], portName: string): Backend[] {
    const all = slices.flatMap(({ ports, endpoints }) => {
      const port = ports.find(({ name = "" }) => name === portName)?.port;
      if (!port) return [];
      return endpoints.flatMap(({ address, ready, node, zone = this.#nodes.get(node ?? "")?.zone }) =>
        this.#reaches(zone) ? [{ ready, backend: this.#backend(address, port, zone, 1) }] : [],
      );
    });
    // An endpoint can be in two slices for a moment.
    const distinct = new Map(readyOrLast(all).map(({ backend }) => [`${backend.address}:${backend.port}`, backend]));
    return [...distinct.values()];
  }

  /** Returns the nodes that host endpoints, each weighted by its number of endpoints. */
  #hosts(endpoints: readonly Endpoint[]): Map<Node, number> {
    const placed = endpoints.flatMap(({ ready, node: name }) => {
      const node = this.#nodes.get(name ?? "");
      return node && this.#isUsable(node) ? [{ ready, node }] : [];
    });
    const weights = new Map<Node, number>();
    for (const { node } of readyOrLast(placed)) weights.set(node, Math.min((weights.get(node) ?? 0) + 1, MAX_WEIGHT));
    return weights;
  }

  #everyNode(): Map<Node, number> {
    const usable = [...this.#nodes.values()].filter((node) => node.ready && this.#isUsable(node));
    const preferred = usable.filter(({ excluded }) => !excluded);
    return new Map((preferred.length > 0 ? preferred : usable).map((node) => [node, 1]));
  }

  #backend(address: string, port: number, zone: string | undefined, weight: number): Backend {
    return { address, port, weight, backup: zone !== this.#place.zone };
  }

  #isUsable({ address, zone }: Node): boolean {
    return this.#inVpc(address) && this.#reaches(zone);
  }

  /** AWS routes no traffic from one Wavelength zone to another. */
  #reaches(zone: string | undefined): boolean {
    return zone === this.#place.zone || !zone?.includes("-wlz-");
  }

  /** This check also keeps an EndpointSlice from pointing the edge at instance metadata, or at itself on loopback. */
  #inVpc(address: string): boolean {
    const value = isIPv4(address) ? valueOfAddress(address) : -1;
    return value >= this.#vpc[0] && value <= this.#vpc[1];
  }
}

/** Endpoints that are terminating get new connections only when no other is left. */
function readyOrLast<T extends { readonly ready: boolean }>(all: readonly T[]): readonly T[] {
  const ready = all.filter((one) => one.ready);
  return ready.length > 0 ? ready : all;
}
