import { kindOf } from "../../catalog/wavelength-and-local-zones.js";
import { existingSubnet } from "../../cluster/existing-vpc.js";
import { type AwsCluster, hardwareOf, type Machines, type Tier, type Zone } from "../../cluster/model.js";
import { block, type Declaration, type Expression, identifier, noted } from "../../format/hcl/syntax.js";
import { address, resource, tagged } from "./declare.js";

export const VPC = address("aws_vpc", "main");
const GATEWAY = address("aws_internet_gateway", "main");
const ANYWHERE = "0.0.0.0/0";

export const vpcId = ({ aws }: AwsCluster): Expression | string => aws.vpc?.id ?? VPC.get("id");

export function subnetId(cluster: AwsCluster, tier: Tier, zone: string): Expression | string {
  return existingSubnet(cluster, zone, tier) ?? address("aws_subnet", identifier(tier, zone)).get("id");
}

/** Returns the name of the route table, and of its default route, for a zone's public subnets. */
export function publicRouteTable(zone: string): string {
  return kindOf(zone) === "wavelength" ? "carrier" : "public";
}

/** Returns the routes and associations that must exist before instances can reach package repositories and SSM. */
export function egressRoutes({ aws }: AwsCluster, { tier, zones }: Pick<Machines, "tier" | "zones">): Expression[] {
  if (aws.vpc) return [];
  const routes = new Set(zones.map((zone) => (tier === "public" ? publicRouteTable(zone) : identifier(tier, zone))));
  return [
    ...[...routes].map((name) => address("aws_route", name)),
    ...zones.map((zone) => address("aws_route_table_association", identifier(tier, zone))),
  ];
}

/**
 * Declares the VPC. Routes and associations take no tags, so a route is named after its table and an association after
 * its subnet, which is how `tools/aws/inventory/` finds them.
 */
export function network(cluster: AwsCluster): Declaration[] {
  const { names, network } = cluster;
  if (cluster.aws.vpc) return [];
  const publicTable = tagged("aws_route_table", "public", {
    vpc_id: VPC.get("id"),
    tags: { Name: names.of("public") },
  });
  return [
    tagged("aws_vpc", "main", {
      cidr_block: String(network.nodes),
      enable_dns_hostnames: true,
      enable_dns_support: true,
      tags: { Name: cluster.name },
    }),
    tagged("aws_internet_gateway", "main", { vpc_id: VPC.get("id"), tags: { Name: cluster.name } }),
    publicTable,
    resource("aws_route", "public", {
      route_table_id: publicTable.get("id"),
      destination_cidr_block: ANYWHERE,
      gateway_id: GATEWAY.get("id"),
    }),
    ...carrierGateway(cluster),
    ...network.zones.flatMap((zone) => [
      ...subnet(cluster, zone, "public", address("aws_route_table", publicRouteTable(zone.name))),
      ...(zone.natZone === zone.name ? natGateway(cluster, zone) : []),
      ...privateSubnet(cluster, zone),
    ]),
  ];
}

/** Declares the carrier gateway, which connects a Wavelength zone to the carrier's network and so to the internet. */
function carrierGateway(cluster: AwsCluster): Declaration[] {
  const subnets = hardwareOf(cluster).flatMap((machines) => {
    if (machines.place !== "wavelength") return [];
    return machines.role === "edge"
      ? [identifier("edge", machines.name)]
      : machines.zones.map((zone) => identifier("public", zone));
  });
  if (subnets.length === 0) return [];
  const common = { vpc_id: VPC.get("id"), tags: { Name: cluster.names.of("carrier") } };
  const gateway = tagged("aws_ec2_carrier_gateway", "main", {
    ...common,
    depends_on: noted(
      "Only a VPC with a subnet in a Wavelength zone can have one.",
      [...new Set(subnets)].map((name) => address("aws_subnet", name)),
    ),
  });
  const table = tagged("aws_route_table", "carrier", common);
  const route = resource("aws_route", "carrier", {
    route_table_id: table.get("id"),
    destination_cidr_block: ANYWHERE,
    carrier_gateway_id: gateway.get("id"),
  });
  return [gateway, table, route];
}

function subnet(cluster: AwsCluster, zone: Zone, tier: Tier, table: Expression): Declaration[] {
  const { names } = cluster;
  const name = identifier(tier, zone.name);
  return [
    tagged("aws_subnet", name, {
      vpc_id: VPC.get("id"),
      availability_zone: zone.name,
      cidr_block: String(zone[tier]),
      tags: {
        Name: names.of(`${tier}.${zone.name}`),
        ...(zone.kind === "availability" && {
          [`kubernetes.io/role/${tier === "public" ? "elb" : "internal-elb"}`]: "1",
        }),
      },
      lifecycle: noted(
        "When a zone is removed, this has its pools leave the subnet before the subnet is deleted.",
        block({ create_before_destroy: true }),
      ),
    }),
    resource("aws_route_table_association", name, {
      subnet_id: subnetId(cluster, tier, zone.name),
      route_table_id: table.get("id"),
    }),
  ];
}

function natGateway(cluster: AwsCluster, zone: Zone): Declaration[] {
  const tags = { Name: cluster.names.of(`nat.${zone.name}`) };
  const ip = tagged("aws_eip", identifier("nat", zone.name), { domain: "vpc", tags });
  return [
    ip,
    tagged("aws_nat_gateway", identifier(zone.name), {
      allocation_id: ip.get("allocation_id"),
      subnet_id: subnetId(cluster, "public", zone.name),
      tags,
      depends_on: noted(
        "It is of no use before its own subnet has a way out.",
        egressRoutes(cluster, { tier: "public", zones: [zone.name] }),
      ),
    }),
  ];
}

/** Each zone has its own private route table, so that changing `aws.nat` changes only routes. */
function privateSubnet(cluster: AwsCluster, zone: Zone): Declaration[] {
  const name = identifier("private", zone.name);
  const tags = { Name: cluster.names.of(`private.${zone.name}`) };
  const table = tagged("aws_route_table", name, { vpc_id: VPC.get("id"), tags });
  const routes = (zone.natZone ? [zone.natZone] : []).map((natZone) =>
    resource("aws_route", name, {
      route_table_id: table.get("id"),
      destination_cidr_block: ANYWHERE,
      nat_gateway_id: address("aws_nat_gateway", identifier(natZone)).get("id"),
    }),
  );
  return [table, ...routes, ...subnet(cluster, zone, "private", table)];
}
