import { kindOf } from "../catalog/outlying-zones.js";
import { type SubnetUse, subnetsInUse } from "../cluster/given-vpc.js";
import type { AwsCluster } from "../cluster/model.js";
import type { Path } from "../config/diagnostic.js";
import { listOf } from "../words.js";
import type { SubnetFacts, VpcFacts } from "./account-facts.js";
import { demand } from "./network.js";
import { type AwsSubject, itemsAt, type Rule, writtenPools } from "./rule.js";

export interface VpcSubject extends AwsSubject {
  readonly vpc: VpcFacts | "missing";
}

const ID: Path = ["aws", "vpc", "id"];

/** Those that are where the file says. */
function soundSubnets({ cluster, vpc }: VpcSubject): [SubnetUse, SubnetFacts][] {
  return subnetsInUse(cluster).flatMap((use): [SubnetUse, SubnetFacts][] => {
    const found = vpc === "missing" ? undefined : vpc.subnets.get(use.id ?? "");
    return found?.zone === use.zone ? [[use, found]] : [];
  });
}

function edgeAddresses({ edges }: AwsCluster, { zone, tier }: SubnetUse): number {
  return edges.reduce((sum, edge) => sum + (tier === "public" && edge.zone === zone ? edge.sides.length + 1 : 0), 0);
}

/** `plan` and `up` apply this one too. */
export const vpcLayoutRule: Rule<VpcSubject> = {
  id: "online/vpc",
  severity: "error",
  explanation:
    "A given VPC must have the range, the subnets and the security groups that the file names. Nodes find the API by its name, so the VPC must resolve names, and for EKS also give them.",
  *find(subject) {
    const { spec, cluster, vpc } = subject;
    const { nodes, pods, services } = cluster.network;
    const id = cluster.aws.vpc?.id;
    if (vpc === "missing") {
      yield {
        path: ID,
        message: `There is no ${id} in ${cluster.aws.region}`,
        hint: "Check the id, the region and the account.",
      };
      return;
    }
    const ranges = listOf(vpc.ranges.map(String), "or");
    if (!vpc.ranges.some((range) => String(range) === String(nodes)))
      yield { path: ["network", "nodes"], message: `${nodes} is not a range of ${id}`, hint: `Write ${ranges}.` };
    for (const [name, range] of Object.entries(cluster.eks ? { services } : { pods, services })) {
      const clash = vpc.ranges.find((other) => other.overlaps(range));
      const message = `The range of ${name} (${range}) overlaps ${clash} of ${id}`;
      if (clash) yield { path: ["network", name], message, hint: `Set network.${name} to a range outside the VPC.` };
    }
    for (const attribute of vpc.lacking.filter((one) => cluster.eks || one === "enableDnsSupport"))
      yield { path: ID, message: `${id} has ${attribute} off`, hint: "Have its owner turn that on." };
    for (const { id: subnet, zone, path } of subnetsInUse(cluster)) {
      const found = vpc.subnets.get(subnet ?? "");
      const there = [...vpc.subnets].flatMap(([one, facts]) => (facts.zone === zone ? [one] : []));
      const hint = there.length > 0 ? `${zone} has ${listOf(there.sort())}.` : `The VPC has no subnet in ${zone}.`;
      if (subnet && !found) yield { path, message: `${id} has no ${subnet}`, hint };
      else if (found && found.zone !== zone)
        yield { path, message: `${subnet} is in ${found.zone}, not ${zone}`, hint };
    }
    for (const [{ id: subnet, path }, { range }] of soundSubnets(subject))
      if (!nodes.contains(range) && vpc.ranges.some((one) => String(one) === String(nodes)))
        yield {
          path,
          message: `${subnet} (${range}) lies outside network.nodes (${nodes})`,
          hint: "Use subnets of one of the VPC's ranges.",
        };
    for (const [at, pool] of writtenPools(spec))
      for (const [path, group] of itemsAt([...at, "securityGroups"], pool.securityGroups))
        if (!vpc.groups.has(group)) yield { path, message: `${id} has no ${group}`, hint: "Name a group of that VPC." };
  },
};

export const onlineVpcRules: readonly Rule<VpcSubject>[] = [
  vpcLayoutRule,
  {
    id: "online/subnet-room",
    severity: "error",
    explanation:
      "A given subnet needs free addresses for every pool at its largest. Those that the cluster holds count.",
    *find(subject) {
      for (const [use, { available, own, range }] of soundSubnets(subject)) {
        const needed = demand(subject.cluster, use.zone, use.tier) + edgeAddresses(subject.cluster, use);
        const message = `${use.id} (${range}) has ${available + own} addresses for the cluster, which needs ${needed}`;
        if (needed > available + own)
          yield { path: use.path, message, hint: "Use a larger subnet, or fewer machines." };
      }
    },
  },
  {
    id: "online/route",
    severity: "error",
    explanation:
      "A public subnet's default route leads to an internet gateway, or in a Wavelength zone to a carrier gateway. A private one's must not: its machines have no address that such a gateway would carry.",
    *find(subject) {
      for (const [{ id, zone, tier, path }, { wayOut }] of soundSubnets(subject)) {
        const [prefix, gateway] =
          kindOf(zone) === "wavelength" ? ["cagw-", "a carrier gateway"] : ["igw-", "an internet gateway"];
        const message = `The default route of ${id} leads ${wayOut ? `to ${wayOut}` : "nowhere"}`;
        if (tier === "public" && !wayOut?.startsWith(prefix))
          yield { path, message, hint: `Name a subnet whose route leads to ${gateway}.` };
        else if (tier === "private" && /^(igw|cagw)-/.test(wayOut ?? ""))
          yield { path, message, hint: "Name a subnet behind a NAT or transit gateway." };
      }
    },
  },
  {
    id: "online/route-doubt",
    severity: "warning",
    explanation:
      "Nodes download packages and images, and call AWS. Without a default route they need endpoints, mirrors or a prepared image. And they cannot reach a routed network whose range pods or Services have.",
    *find(subject) {
      const { pods, services } = subject.cluster.network;
      const inner = subject.cluster.eks ? [services] : [pods, services];
      for (const [{ id, tier, path }, { wayOut, routed }] of soundSubnets(subject)) {
        if (tier === "private" && !wayOut)
          yield {
            path,
            message: `${id} has no working default route`,
            hint: "See that the nodes can reach SSM, their packages and their images.",
          };
        // A summary such as 10.0.0.0/8 says nothing of what is in use.
        const hidden = routed.find((range) => range.prefix > 12 && inner.some((one) => one.overlaps(range)));
        if (hidden)
          yield {
            path,
            message: `${id} has a route to ${hidden}, which pods or Services would hide`,
            hint: "Choose other ranges under `network`.",
          };
      }
    },
  },
];
