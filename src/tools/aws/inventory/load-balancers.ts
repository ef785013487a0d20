import * as elb from "@aws-sdk/client-elastic-load-balancing-v2";
import { unless } from "../client.js";
import type { Found, Search } from "./found.js";

export async function findBalancers(search: Search): Promise<Found[]> {
  const client = new elb.ElasticLoadBalancingV2Client(search.access);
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
  const found = arns.map(async ([type, arn = ""]) => {
    const { TagDescriptions } = await client.send(new elb.DescribeTagsCommand({ ResourceArns: [arn] }));
    return search.tagged(type, arn, TagDescriptions?.[0]?.Tags);
  });
  return (await Promise.all(found)).flat();
}
