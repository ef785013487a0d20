import * as elb from "@aws-sdk/client-elastic-load-balancing-v2";
import { clientFor, unless } from "../client.js";
import { derive, type InventoryItem, type Search } from "./item.js";

const MEMBER = /^aws_instance\.control_plane(_\d+)$/;

/** `compute` holds the control-plane instances, after which the target group attachments are named. */
export async function findLoadBalancers(search: Search, compute: readonly InventoryItem[]): Promise<InventoryItem[]> {
  const client = clientFor(elb.ElasticLoadBalancingV2Client, search.access);
  const arns: [type: string, arn: string | undefined][] = [];
  for (const scheme of ["internal", "public"] as const) {
    const query = { Names: [search.names.loadBalancer(scheme)] };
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
  const tagged = arns.map(async ([type, arn = ""]) => {
    const { TagDescriptions } = await client.send(new elb.DescribeTagsCommand({ ResourceArns: [arn] }));
    return search.tagged(type, arn, TagDescriptions?.[0]?.Tags);
  });
  const found = (await Promise.all(tagged)).flat();
  const groups = found.filter(({ type }) => type === "aws_lb_target_group");
  return [...found, ...(await Promise.all(groups.map((group) => findAttachments(client, group, compute)))).flat()];
}

async function findAttachments(
  client: elb.ElasticLoadBalancingV2Client,
  group: InventoryItem,
  compute: readonly InventoryItem[],
): Promise<InventoryItem[]> {
  const request = client.send(new elb.DescribeTargetHealthCommand({ TargetGroupArn: group.id }));
  const targets = (await unless(request, "TargetGroupNotFoundException"))?.TargetHealthDescriptions ?? [];
  return targets.flatMap(({ Target, TargetHealth }) => {
    const suffix = compute.find(({ id }) => id === Target?.Id)?.address?.match(MEMBER)?.[1];
    // A draining target has already been deregistered, so there is no attachment to import.
    if (!suffix || TargetHealth?.State === "draining") return [];
    return [derive(group, "aws_lb_target_group_attachment", `${group.id},${Target?.Id},${Target?.Port}`, suffix)];
  });
}
