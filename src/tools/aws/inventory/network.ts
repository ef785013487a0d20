import * as ec2 from "@aws-sdk/client-ec2";
import { clientFor, collect, unless } from "../client.js";
import { derive, type InventoryItem, type Search } from "./item.js";

const isLive = (state = ""): boolean => /^(pending|available)$/i.test(state);

export async function findNetwork(search: Search): Promise<InventoryItem[]> {
  const [config, Filters] = [{ client: clientFor(ec2.EC2Client, search.access) }, search.filters];
  const [vpcs, subnets, gateways, carriers, nats, endpoints, ips, tables, groups, rules] = await Promise.all([
    collect(ec2.paginateDescribeVpcs(config, { Filters }), (page) => page.Vpcs),
    collect(ec2.paginateDescribeSubnets(config, { Filters }), (page) => page.Subnets),
    collect(ec2.paginateDescribeInternetGateways(config, { Filters }), (page) => page.InternetGateways),
    // A region without Wavelength zones does not support this call.
    unless(
      collect(ec2.paginateDescribeCarrierGateways(config, { Filters }), (page) => page.CarrierGateways),
      "InvalidAction",
      "UnsupportedOperation",
    ),
    collect(ec2.paginateDescribeNatGateways(config, { Filter: Filters }), (page) => page.NatGateways),
    collect(ec2.paginateDescribeVpcEndpoints(config, { Filters }), (page) => page.VpcEndpoints),
    config.client.send(new ec2.DescribeAddressesCommand({ Filters })),
    collect(ec2.paginateDescribeRouteTables(config, { Filters }), (page) => page.RouteTables),
    collect(ec2.paginateDescribeSecurityGroups(config, { Filters }), (page) => page.SecurityGroups),
    collect(ec2.paginateDescribeSecurityGroupRules(config, { Filters }), (page) => page.SecurityGroupRules),
  ]);
  const foundSubnets = subnets.flatMap((one) => search.tagged("aws_subnet", one.SubnetId, one.Tags));
  return [
    ...vpcs.flatMap((one) => search.tagged("aws_vpc", one.VpcId, one.Tags)),
    ...foundSubnets,
    ...gateways.flatMap((one) => search.tagged("aws_internet_gateway", one.InternetGatewayId, one.Tags)),
    ...(carriers ?? []).flatMap((one) =>
      isLive(one.State) ? search.tagged("aws_ec2_carrier_gateway", one.CarrierGatewayId, one.Tags) : [],
    ),
    ...nats.flatMap((one) => (isLive(one.State) ? search.tagged("aws_nat_gateway", one.NatGatewayId, one.Tags) : [])),
    ...endpoints.flatMap((one) =>
      isLive(one.State) ? search.tagged("aws_vpc_endpoint", one.VpcEndpointId, one.Tags) : [],
    ),
    ...(ips.Addresses ?? []).flatMap((one) => search.tagged("aws_eip", one.AllocationId, one.Tags)),
    ...tables.flatMap((table) => routing(search, table, foundSubnets)),
    ...groups.flatMap((one) => search.tagged("aws_security_group", one.GroupId, one.Tags)),
    ...rules.flatMap(({ IsEgress, SecurityGroupRuleId, Tags }) =>
      search.tagged(`aws_vpc_security_group_${IsEgress ? "egress" : "ingress"}_rule`, SecurityGroupRuleId, Tags),
    ),
  ];
}

function routing(
  search: Search,
  { RouteTableId, Tags, Routes = [], Associations = [] }: ec2.RouteTable,
  subnets: InventoryItem[],
): InventoryItem[] {
  const routes = Routes.filter((route) => route.DestinationCidrBlock === "0.0.0.0/0");
  const associated = subnets.filter(({ id }) => Associations.some(({ SubnetId }) => SubnetId === id));
  return search
    .tagged("aws_route_table", RouteTableId, Tags)
    .flatMap((table) => [
      table,
      ...routes.map((route) => derive(table, "aws_route", `${table.id}_${route.DestinationCidrBlock}`)),
      ...associated.map((subnet) => derive(subnet, "aws_route_table_association", `${subnet.id}/${table.id}`)),
    ]);
}
