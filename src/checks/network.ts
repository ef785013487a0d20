import { LOAD_BALANCER_FREE_ADDRESSES, RESERVED_ADDRESSES_PER_SUBNET, VPC_PREFIX } from "../catalog/aws-limits.js";
import { EKS_ADDRESSES_PER_NODE, EKS_FREE_ADDRESSES } from "../catalog/eks.js";
import { NODE_POD_PREFIX } from "../catalog/kubernetes.js";
import { kindOf } from "../catalog/outlying-zones.js";
import type { AwsCluster, Cluster, Tier } from "../cluster/model.js";
import { RANGES } from "../cluster/network.js";
import { Cidr } from "../config/cidr.js";
import type { Path } from "../config/diagnostic.js";
import { counted, listOf } from "../words.js";
import type { CommonRule, Rule } from "./rule.js";

const RESERVED = [
  ["0.0.0.0/8", "this network"],
  ["127.0.0.0/8", "loopback"],
  ["169.254.0.0/16", "link-local addresses, instance metadata among them"],
  ["224.0.0.0/3", "multicast and future use"],
] as const;

const PRIVATE = ["10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "100.64.0.0/10", "198.18.0.0/15"];

export function isPrivate(range: Cidr): boolean {
  return PRIVATE.some((other) => Cidr.of(other).contains(range));
}

function reservationOf(range: Cidr): readonly [string, string] | undefined {
  return RESERVED.find(([reserved]) => Cidr.of(reserved).overlaps(range));
}

const PREFIXES = {
  nodes: { ...VPC_PREFIX, who: "A VPC" },
  pods: { shortest: NODE_POD_PREFIX - 16, longest: NODE_POD_PREFIX, who: "Kubernetes" },
  services: { shortest: 12, longest: 28, who: "Kubernetes" },
} as const;

const GUESTS = { shortest: 16, longest: 29, who: "A network of guests" };

/** On EKS the pods have no range of their own. */
const rangesOf = ({ eks }: Cluster) => RANGES.filter((range) => !eks || range !== "pods");
/** Less the Services' on EKS, which has a stricter rule of its own. */
const judgedRanges = ({ eks }: Cluster) => RANGES.filter((range) => !eks || range === "nodes");

const pathOf = (range: string): Path => ["network", range];

/** The addresses that one subnet needs with every pool at its largest, spread evenly over its zones. */
export function demand({ controlPlane, eks, pools, api, network, aws }: AwsCluster, zone: string, tier: Tier): number {
  const workers = pools
    .filter((pool) => pool.tier === tier && pool.zones.includes(zone))
    .reduce((sum, pool) => sum + pool.max / pool.zones.length, 0);
  const nat = tier === "public" && network.zones.some(({ natZone }) => natZone === zone);
  const fixed = Number(nat) + (tier === "private" && kindOf(zone) === "availability" ? aws.endpoints.length : 0);
  if (eks) {
    const own = tier === "private" && eks.zones.includes(zone) ? EKS_FREE_ADDRESSES : 0;
    return Math.ceil(workers) * EKS_ADDRESSES_PER_NODE + own + fixed;
  }
  const members = controlPlane.members.filter((member) => member.zone === zone).length;
  const balancer = members > 0 && (tier === "private" || api.public) ? LOAD_BALANCER_FREE_ADDRESSES : 0;
  return Math.ceil(workers) + (controlPlane.tier === tier ? members : 0) + balancer + fixed;
}

export const networkRules: readonly CommonRule[] = [
  {
    id: "network/overlap",
    severity: "error",
    explanation:
      "Nodes, pods and Services share one routing table on each machine. Where their ranges overlap, everything applies cleanly and some traffic goes to the wrong place.",
    *find({ cluster, spec }) {
      const { network } = cluster;
      // The widest range is blamed, and of equals the one that the user wrote last in the usual order.
      const written = (range: (typeof RANGES)[number]): number => Number(spec.network?.[range] !== undefined);
      const order = rangesOf(cluster)
        .toReversed()
        .sort((a, b) => written(b) - written(a) || network[a].prefix - network[b].prefix);
      for (const [index, range] of order.entries()) {
        const others = order.slice(index + 1).filter((other) => network[range].overlaps(network[other]));
        if (others.length === 0) continue;
        const verb = others.every((other) => network[range].prefix < network[other].prefix) ? "contains" : "overlaps";
        const named = RANGES.filter((other) => others.includes(other)).map((other) => `${other} (${network[other]})`);
        yield {
          path: pathOf(range),
          message: `The range of ${range} (${network[range]}) ${verb} that of ${listOf(named)}`,
          hint: `Choose a range apart from the others, or leave \`${range}\` out and Keelson picks a free one.`,
          reads: others.map(pathOf),
        };
      }
    },
  },
  {
    id: "network/size",
    severity: "error",
    explanation:
      "A VPC is a /16 to a /28. Kubernetes cuts the pods' range into at most 65,536 /24s, one for each node. It takes a /12 to a /28 for Services.",
    *find({ cluster, cluster: { network } }) {
      for (const range of judgedRanges(cluster)) {
        const { shortest, longest, who } =
          range === "nodes" && cluster.distribution === "talos" ? GUESTS : PREFIXES[range];
        const { prefix } = network[range];
        if (prefix >= shortest && prefix <= longest) continue;
        const message = `${network[range]} is too ${prefix < shortest ? "large" : "small"} for ${range}`;
        yield { path: pathOf(range), message, hint: `${who} takes a /${shortest} to a /${longest}.` };
      }
    },
  },
  {
    id: "network/reserved",
    severity: "error",
    explanation: "Loopback, link-local and multicast addresses cannot be given to machines, pods or Services.",
    *find({ cluster, cluster: { network } }) {
      for (const range of judgedRanges(cluster)) {
        const reserved = reservationOf(network[range]);
        if (!reserved) continue;
        const message = `${network[range]} overlaps ${reserved[0]}, which is reserved for ${reserved[1]}`;
        yield { path: pathOf(range), message, hint: "Use part of 10.0.0.0/8, 172.16.0.0/12 or 192.168.0.0/16." };
      }
    },
  },
  {
    id: "network/public-range",
    severity: "warning",
    explanation: "The cluster cannot reach the hosts on the internet that own the addresses it uses inside.",
    *find({ cluster, cluster: { network } }) {
      for (const range of judgedRanges(cluster)) {
        if (isPrivate(network[range]) || reservationOf(network[range])) continue;
        const hint = "Unless you own it, use part of 10.0.0.0/8, 172.16.0.0/12 or 192.168.0.0/16.";
        yield { path: pathOf(range), message: `${network[range]} is not a private range`, hint };
      }
    },
  },
  {
    id: "network/pod-room",
    severity: "error",
    explanation: "Each node takes a /24 of the pods' range. A node that gets none joins, and then runs no pod.",
    *find({ cluster: { network, controlPlane, pools } }) {
      if (!controlPlane) return;
      const room = 2 ** (NODE_POD_PREFIX - network.pods.prefix);
      const nodes = pools.reduce((sum, pool) => sum + pool.max, controlPlane.members.length);
      if (room < 1 || nodes <= room) return;
      yield {
        path: pathOf("pods"),
        message: `The pods' range ${network.pods} has room for ${counted(room, "node")}, and the cluster can have ${nodes}`,
        hint: `Set network.pods to a /${NODE_POD_PREFIX - Math.ceil(Math.log2(nodes))} or larger.`,
      };
    },
  },
];

export const subnetRule: Rule = {
  id: "network/subnet-room",
  severity: "error",
  explanation:
    "Each zone needs two subnets of at least a /28. AWS keeps five addresses of each, a load balancer wants eight free, and each machine takes one. On EKS a node also keeps addresses for its pods. An edge has a /28 of its own.",
  *find({ cluster }) {
    const { nodes, zones, homeless } = cluster.network;
    if (nodes.prefix > VPC_PREFIX.longest || cluster.aws.vpc) return;
    const finding = { path: pathOf("nodes"), hint: "Use a larger range, or fewer zones or machines." };
    if (homeless.length > 0) {
      yield { ...finding, message: `${nodes} has no room for the subnets of ${listOf(homeless)}` };
      return;
    }
    for (const zone of zones) {
      for (const tier of ["private", "public"] as const) {
        const [needed, usable] = [demand(cluster, zone.name, tier), zone[tier].size - RESERVED_ADDRESSES_PER_SUBNET];
        if (needed <= usable) continue;
        const subnet = `The ${tier} subnet of ${zone.name} (${zone[tier]})`;
        yield { ...finding, message: `${subnet} has ${usable} addresses, and needs ${needed}` };
      }
    }
  },
};
