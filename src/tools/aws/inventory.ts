import { AutoScalingClient, paginateDescribeAutoScalingGroups } from "@aws-sdk/client-auto-scaling";
import * as ec2 from "@aws-sdk/client-ec2";
import * as elb from "@aws-sdk/client-elastic-load-balancing-v2";
import * as iam from "@aws-sdk/client-iam";
import { Names, TAG } from "../../cluster/names.js";
import { type AwsAccess, collect, tagsOf, unless } from "./client.js";
import { describeInstances } from "./instances.js";
import { Parameters } from "./parameters.js";

/** Something in the account that carries a cluster's tag, or belongs to something that does. */
export interface Found {
  /** OpenTofu's name for its kind. */
  readonly type: string;
  /** What `tofu import` takes. */
  readonly id: string;
  readonly owner: string | undefined;
  /** Absent on what OpenTofu did not make itself, such as a pool's machines. */
  readonly address: string | undefined;
  /** It has no tags of its own, and the state knows it by another id. */
  readonly derived?: true;
}

type TagList = readonly { Key?: string; Value?: string }[] | undefined;
type Tags = Readonly<Record<string, string | undefined>>;

/**
 * Asks each service itself. The Resource Groups Tagging API would be one call, but it lags, lists what is long
 * deleted, and knows neither IAM nor Auto Scaling.
 */
export async function takeInventory(access: AwsAccess, cluster: string, owner?: string): Promise<Found[]> {
  const finder = new Finder(access, cluster);
  const [global, ...parts] = await Promise.all([
    finder.identities(),
    finder.network(),
    finder.compute(),
    finder.balancers(),
    finder.parameters(),
  ]);
  const regional = parts.flat();
  // IAM has no regions, so it also lists the roles of a namesake in another one.
  const owners = new Set([owner, ...regional.map((found) => found.owner)]);
  return [...regional, ...global.filter((found) => owners.has(found.owner))];
}

class Finder {
  readonly #access: AwsAccess;
  readonly #cluster: string;
  readonly #names: Names;
  readonly #ec2: { client: ec2.EC2Client };
  readonly #filters: ec2.Filter[];

  constructor(access: AwsAccess, cluster: string) {
    this.#access = access;
    this.#cluster = cluster;
    this.#names = new Names(cluster);
    this.#ec2 = { client: new ec2.EC2Client(access) };
    this.#filters = [{ Name: `tag:${TAG.cluster}`, Values: [cluster] }];
  }

  async network(): Promise<Found[]> {
    const [config, Filters] = [this.#ec2, this.#filters];
    const [vpcs, subnets, gateways, nats, ips, tables, groups, rules] = await Promise.all([
      collect(ec2.paginateDescribeVpcs(config, { Filters }), (page) => page.Vpcs),
      collect(ec2.paginateDescribeSubnets(config, { Filters }), (page) => page.Subnets),
      collect(ec2.paginateDescribeInternetGateways(config, { Filters }), (page) => page.InternetGateways),
      collect(ec2.paginateDescribeNatGateways(config, { Filter: Filters }), (page) => page.NatGateways),
      config.client.send(new ec2.DescribeAddressesCommand({ Filters })),
      collect(ec2.paginateDescribeRouteTables(config, { Filters }), (page) => page.RouteTables),
      collect(ec2.paginateDescribeSecurityGroups(config, { Filters }), (page) => page.SecurityGroups),
      collect(ec2.paginateDescribeSecurityGroupRules(config, { Filters }), (page) => page.SecurityGroupRules),
    ]);
    const foundSubnets = subnets.flatMap((one) => this.#tagged("aws_subnet", one.SubnetId, one.Tags));
    return [
      ...vpcs.flatMap((one) => this.#tagged("aws_vpc", one.VpcId, one.Tags)),
      ...foundSubnets,
      ...gateways.flatMap((one) => this.#tagged("aws_internet_gateway", one.InternetGatewayId, one.Tags)),
      ...nats
        .filter(({ State }) => State === "pending" || State === "available")
        .flatMap((one) => this.#tagged("aws_nat_gateway", one.NatGatewayId, one.Tags)),
      ...(ips.Addresses ?? []).flatMap((one) => this.#tagged("aws_eip", one.AllocationId, one.Tags)),
      ...tables.flatMap((table) => this.#routing(table, foundSubnets)),
      ...groups.flatMap((one) => this.#tagged("aws_security_group", one.GroupId, one.Tags)),
      ...rules.flatMap(({ IsEgress, SecurityGroupRuleId, Tags }) =>
        this.#tagged(`aws_vpc_security_group_${IsEgress ? "egress" : "ingress"}_rule`, SecurityGroupRuleId, Tags),
      ),
    ];
  }

  #routing({ RouteTableId, Tags, Routes = [], Associations = [] }: ec2.RouteTable, subnets: Found[]): Found[] {
    const routes = Routes.filter((route) => route.DestinationCidrBlock === "0.0.0.0/0");
    const associated = subnets.filter(({ id }) => Associations.some(({ SubnetId }) => SubnetId === id));
    return this.#tagged("aws_route_table", RouteTableId, Tags).flatMap((table) => [
      table,
      ...routes.map((route) => derive(table, "aws_route", `${table.id}_${route.DestinationCidrBlock}`)),
      ...associated.map((subnet) => derive(subnet, "aws_route_table_association", `${subnet.id}/${table.id}`)),
    ]);
  }

  async compute(): Promise<Found[]> {
    const [config, Filters] = [this.#ec2, this.#filters];
    const scaling = { client: new AutoScalingClient(this.#access) };
    const [instances, volumes, interfaces, templates, fleets, groups] = await Promise.all([
      describeInstances(config.client, this.#cluster),
      collect(ec2.paginateDescribeVolumes(config, { Filters }), (page) => page.Volumes),
      collect(ec2.paginateDescribeNetworkInterfaces(config, { Filters }), (page) => page.NetworkInterfaces),
      collect(ec2.paginateDescribeLaunchTemplates(config, { Filters }), (page) => page.LaunchTemplates),
      collect(ec2.paginateDescribeSpotFleetRequests(config, {}), (page) => page.SpotFleetRequestConfigs),
      collect(paginateDescribeAutoScalingGroups(scaling, { Filters }), (page) => page.AutoScalingGroups),
    ]);
    return [
      ...instances.flatMap((one) => this.#tagged("aws_instance", one.InstanceId, one.Tags)),
      // Those in use go with their instance.
      ...volumes
        .filter(({ State }) => State === "available")
        .flatMap((one) => this.#tagged("aws_ebs_volume", one.VolumeId, one.Tags)),
      ...interfaces
        .filter(({ Status }) => Status === "available")
        .flatMap((one) => this.#tagged("aws_network_interface", one.NetworkInterfaceId, one.TagSet)),
      ...templates.flatMap((one) => this.#tagged("aws_launch_template", one.LaunchTemplateId, one.Tags)),
      ...fleets
        .filter(({ SpotFleetRequestState = "" }) =>
          ["submitted", "active", "modifying"].includes(SpotFleetRequestState),
        )
        .flatMap((one) => this.#tagged("aws_spot_fleet_request", one.SpotFleetRequestId, one.Tags)),
      ...groups.flatMap((one) => this.#tagged("aws_autoscaling_group", one.AutoScalingGroupName, one.Tags)),
    ];
  }

  async balancers(): Promise<Found[]> {
    const client = new elb.ElasticLoadBalancingV2Client(this.#access);
    const arns: [type: string, arn: string | undefined][] = [];
    for (const scheme of ["internal", "public"] as const) {
      const query = { Names: [this.#names.loadBalancer(scheme)] };
      const [balancers, groups] = await Promise.all([
        unless(client.send(new elb.DescribeLoadBalancersCommand(query)), "LoadBalancerNotFoundException"),
        unless(client.send(new elb.DescribeTargetGroupsCommand(query)), "TargetGroupNotFoundException"),
      ]);
      for (const { TargetGroupArn } of groups?.TargetGroups ?? []) arns.push(["aws_lb_target_group", TargetGroupArn]);
      for (const { LoadBalancerArn } of balancers?.LoadBalancers ?? []) {
        arns.push(["aws_lb", LoadBalancerArn]);
        const { Listeners = [] } = await client.send(new elb.DescribeListenersCommand({ LoadBalancerArn }));
        for (const { ListenerArn } of Listeners) arns.push(["aws_lb_listener", ListenerArn]);
      }
    }
    const found = arns.map(async ([type, arn = ""]) => {
      const { TagDescriptions } = await client.send(new elb.DescribeTagsCommand({ ResourceArns: [arn] }));
      return this.#tagged(type, arn, TagDescriptions?.[0]?.Tags);
    });
    return (await Promise.all(found)).flat();
  }

  async identities(): Promise<Found[]> {
    const client = new iam.IAMClient(this.#access);
    const query = { PathPrefix: this.#names.iamPath };
    const roles = await collect(iam.paginateListRoles({ client }, { ...query }), (page) => page.Roles);
    const profiles = await collect(
      iam.paginateListInstanceProfiles({ client }, query),
      (page) => page.InstanceProfiles,
    );
    const found: Found[] = [];
    // IAM's listings lag behind deletions.
    const ask = <T>(request: Promise<T>): Promise<T | undefined> => unless(request, "NoSuchEntityException");
    for (const { RoleName } of roles) {
      const tags = await ask(client.send(new iam.ListRoleTagsCommand({ RoleName })));
      const policy = await ask(client.send(new iam.GetRolePolicyCommand({ RoleName, PolicyName: "keelson" })));
      for (const role of this.#tagged("aws_iam_role", RoleName, tags?.Tags)) {
        found.push(role, ...(policy ? [derive(role, "aws_iam_role_policy", `${RoleName}:${policy.PolicyName}`)] : []));
      }
    }
    for (const { InstanceProfileName } of profiles) {
      const profile = await ask(client.send(new iam.GetInstanceProfileCommand({ InstanceProfileName })));
      found.push(...this.#tagged("aws_iam_instance_profile", InstanceProfileName, profile?.InstanceProfile?.Tags));
    }
    return found;
  }

  /** Those that OpenTofu makes. What machines store has no tags, and is found by its path. */
  async parameters(): Promise<Found[]> {
    const parameters = new Parameters(this.#access);
    const found = [this.#names.endpointParameter, this.#names.founderParameter].map(async (name) =>
      this.#owned("aws_ssm_parameter", name, await parameters.tags(name)),
    );
    return (await Promise.all(found)).flat();
  }

  #tagged(type: string, id: string | undefined, tags: TagList): Found[] {
    return this.#owned(type, id ?? "", tagsOf(tags));
  }

  #owned(type: string, id: string, tags: Tags): Found[] {
    if (tags[TAG.cluster] !== this.#cluster) return [];
    const address = tags[TAG.address];
    return [{ type, id, owner: tags[TAG.owner], address: address?.startsWith(`${type}.`) ? address : undefined }];
  }
}

/** A resource without tags, which has the name of its parent. */
function derive(parent: Found, type: string, id: string): Found {
  return { type, id, owner: parent.owner, address: parent.address?.replace(parent.type, type), derived: true };
}
