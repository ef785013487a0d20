/** The diagram's boxes and arrows, before layout. */

import { named, RELEASE, valueAt } from "../cluster/addons/release.js";
import { existingSubnet } from "../cluster/existing-vpc.js";
import { edgeGroup } from "../cluster/firewall.js";
import { hasLoadBalancers, NLB_ANNOTATION, NLB_CLASS } from "../cluster/load-balancers.js";
import type { AwsCluster, Cluster, NodePool, Tier, Zone } from "../cluster/model.js";
import type { TalosCluster } from "../cluster/talos/model.js";
import { addressText } from "../config/cidr.js";
import { formatPorts } from "../config/schema/edges.js";
import { counted } from "../words.js";

export interface Box {
  readonly id: string;
  readonly kind: "outside" | "network" | "zone" | "subnet" | "control" | "pool" | "edge" | "gateway";
  /** The box's title, followed by its details. */
  readonly lines: readonly string[];
  readonly children?: readonly Box[];
}

export interface Arrow {
  readonly from: string;
  readonly to: string;
  readonly kind: "traffic" | "api" | "egress";
}

export interface Topology {
  readonly boxes: readonly Box[];
  readonly arrows: readonly Arrow[];
}

const MAX_POOLS_SHOWN = 6;

function abbreviate(items: readonly unknown[], most = 3): string {
  return items.length > most ? `${items.slice(0, most).join(", ")} and ${items.length - most} more` : items.join(", ");
}

const sizeOf = ({ min, max }: NodePool): string => (min === max ? counted(min, "node") : `${min} to ${max} nodes`);

export const topologyOf = (cluster: Cluster): Topology =>
  cluster.distribution === "talos" ? onLibvirt(cluster) : onAws(cluster);

/** A NAT gateway is drawn outside its zone, so that the zones can stand in one column. */
function gatewayOf({ aws }: AwsCluster, { kind, natZone }: Zone, tier: Tier): Box {
  const gateway = (...lines: string[]): Box => ({ id: lines.join(" "), kind: "gateway", lines });
  if (aws.vpc) return gateway("Existing VPC routes");
  if (tier === "private" && natZone) return gateway("NAT gateway", `in ${natZone}`);
  return gateway(kind === "wavelength" ? "Carrier gateway" : "Internet gateway");
}

/** One box stands for all load balancers, because the cluster's Services and Ingresses decide how many there are. */
function balancersOf(cluster: AwsCluster): Box[] {
  if (!hasLoadBalancers(cluster)) return [];
  const service = valueAt(named(cluster.releases, RELEASE.cilium)?.values, ["ingressController", "service"]);
  const scheme = valueAt(service, ["annotations", `${NLB_ANNOTATION}scheme`]);
  const ingress = valueAt(service, ["loadBalancerClass"]) === NLB_CLASS ? [`Cilium's ingress: ${scheme} NLB`] : [];
  return [{ id: "balancers", kind: "edge", lines: ["Load balancers", ...ingress, "others as Services ask"] }];
}

function onAws(cluster: AwsCluster): Topology {
  const { api, aws, network, edges, eks, controlPlane } = cluster;
  const arrows: Arrow[] = [{ from: "admins", to: "api", kind: "api" }];
  const exits = new Map<string, Box>();
  const balancers = balancersOf(cluster);
  const byName = cluster.dns ? [`by names under ${cluster.dns.domain}`, `in Route 53 zone ${cluster.dns.zoneId}`] : [];

  const subnet = (zone: Zone, tier: Tier): Box[] => {
    const id = `${tier}.${zone.name}`;
    const pools = cluster.pools.filter((pool) => pool.tier === tier && pool.zones.includes(zone.name));
    const members =
      controlPlane?.tier === tier ? controlPlane.members.filter((member) => member.zone === zone.name) : [];

    const children: Box[] = [
      ...members.map(
        ({ number }): Box => ({
          id: `member.${number}`,
          kind: "control",
          lines: [`Control plane ${number}`, abbreviate(controlPlane?.instanceTypes ?? [])],
        }),
      ),
      ...pools.slice(0, MAX_POOLS_SHOWN).map((pool): Box => {
        const spread = pool.zones.length > 1 ? ` in ${pool.zones.length} zones` : "";
        return {
          id: `${id}.${pool.name}`,
          kind: "pool",
          lines: [`Pool ${pool.name}`, `${sizeOf(pool)}${spread}, ${pool.capacity}`, abbreviate(pool.instanceTypes, 2)],
        };
      }),
      ...(pools.length > MAX_POOLS_SHOWN
        ? [{ id: `${id}+`, kind: "pool", lines: [`${pools.length - MAX_POOLS_SHOWN} more pools`] } as const]
        : []),

      ...(aws.vpc && tier === "public" ? edgesIn(zone.name) : []),
    ];
    for (const { number } of members) arrows.push({ from: "api", to: `member.${number}`, kind: "api" });
    if (pools.length + members.length > 0) {
      const exit = gatewayOf(cluster, zone, tier);
      exits.set(exit.id, exit);
      arrows.push({ from: id, to: exit.id, kind: "egress" });
    }
    const [first] = pools;
    for (const edge of first ? edges : [])
      if (edge.zone === zone.name || zone.kind !== "wavelength")
        arrows.push({ from: edgeGroup(edge), to: `${id}.${first?.name}`, kind: "traffic" });
    for (const { id: from } of first && zone.kind === "availability" ? balancers : [])
      arrows.push({ from, to: `${id}.${first?.name}`, kind: "traffic" });
    const range = aws.vpc ? (existingSubnet(cluster, zone.name, tier) ?? "") : String(zone[tier]);
    return children.length > 0 ? [{ id, kind: "subnet", lines: [`${tier} ${range}`], children }] : [];
  };
  const edgesIn = (zone: string): Box[] =>
    edges
      .filter((edge) => edge.zone === zone)
      .map((edge) => ({
        id: edgeGroup(edge),
        kind: "edge",
        lines: [
          `Edge ${edge.name}`,
          edge.sides.length > 1 ? "HAProxy, two instances" : "HAProxy, one instance",
          `ports ${abbreviate(edge.ports.map(formatPorts))}`,
        ],
      }));
  const ownSubnets = (zone: string): Box[] =>
    edgesIn(aws.vpc ? "" : zone).map((box) => {
      const range = edges.find((edge) => edgeGroup(edge) === box.id)?.subnet;
      return { id: `subnet.${box.id}`, kind: "subnet", lines: [`public ${range}`], children: [box] };
    });

  const zones = [...new Set([...network.zones.map(({ name }) => name), ...edges.map(({ zone }) => zone)])].map(
    (name): Box => {
      const zone = network.zones.find((one) => one.name === name);
      const children = [...ownSubnets(name), ...(zone ? [...subnet(zone, "private"), ...subnet(zone, "public")] : [])];
      return { id: name, kind: "zone", lines: [name], children };
    },
  );
  const endpoint: Box = {
    id: "api",
    kind: "control",
    lines: [eks ? "EKS control plane" : "API load balancer", api.public ? "public and internal" : "internal only"],
  };
  const clients = edges.map((edge): Box => {
    arrows.push({ from: `clients.${edge.name}`, to: edgeGroup(edge), kind: "traffic" });
    return {
      id: `clients.${edge.name}`,
      kind: "outside",
      lines: [
        edge.place === "wavelength" ? "Clients on the carrier network" : "Clients",
        abbreviate(edge.allowCidrs, 2),
        ...byName,
      ],
    };
  });
  for (const { id } of balancers) {
    clients.push({ id: "clients", kind: "outside", lines: ["Clients", ...byName] });
    arrows.push({ from: "clients", to: id, kind: "traffic" });
  }
  return {
    boxes: [
      { id: "admins", kind: "outside", lines: ["Administrators", abbreviate(api.allowCidrs, 2)] },
      ...clients,
      {
        id: "vpc",
        kind: "network",
        lines: [`${aws.vpc?.id ?? "VPC"} ${network.nodes}, ${aws.region}`],
        children: [endpoint, ...balancers, ...zones, ...exits.values()],
      },
    ],
    arrows,
  };
}

function onLibvirt({ network, api, controlPlane, pools, libvirt }: TalosCluster): Topology {
  const groups = [controlPlane, ...pools].map((group): Box => {
    const [id, title] =
      group.role === "worker" ? [`pool.${group.name}`, `Pool ${group.name}`] : ["control", "Control plane"];
    const size = `${counted(group.members.length, "machine")}: ${group.cpus} CPUs, ${group.memory}`;
    return {
      id,
      kind: group.role === "worker" ? "pool" : "control",
      lines: [
        title,
        size,
        abbreviate(
          group.members.map(({ address }) => address),
          2,
        ),
      ],
    };
  });
  const announcers = groups.length > 1 ? groups.slice(1) : groups;
  const addresses = network.addressPools.map(({ name, first, last }): Box => {
    return {
      id: `addresses.${name}`,
      kind: "edge",
      lines: [`Addresses ${name}`, `${addressText(first)} to ${addressText(last)}`],
    };
  });
  const title = `${network.bridge ? `Bridge ${network.bridge}` : "NAT network"} ${network.nodes}`;
  const inner: Box = {
    id: "network",
    kind: "subnet",
    lines: [title],
    children: [{ id: "api", kind: "control", lines: ["API", api.vip] }, ...addresses, ...groups],
  };
  return {
    boxes: [
      { id: "admins", kind: "outside", lines: ["Administrators"] },
      ...(addresses.length > 0 ? [{ id: "clients", kind: "outside", lines: ["Clients"] } as const] : []),
      { id: "host", kind: "network", lines: [libvirt.uri.replace(/\?.*/, "")], children: [inner] },
      { id: "gateway", kind: "outside", lines: ["Gateway", network.gateway] },
    ],
    arrows: [
      { from: "admins", to: "api", kind: "api" },
      { from: "api", to: "control", kind: "api" },
      ...addresses.flatMap(({ id }): Arrow[] => [
        { from: "clients", to: id, kind: "traffic" },
        ...announcers.map((group): Arrow => ({ from: id, to: group.id, kind: "traffic" })),
      ]),
      { from: "network", to: "gateway", kind: "egress" },
    ],
  };
}
