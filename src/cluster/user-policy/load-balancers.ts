/** `down`, and an `up` that turns `loadBalancers` off, delete what the controller has left. */
import { BALANCER_ROLE, hasLoadBalancers } from "../load-balancers.js";
import type { AwsCluster } from "../model.js";
import { TAG } from "../names.js";
import { actionsOf, type Grant, grant, hasTag, inRegion, regionalArn } from "./grant.js";

const elb = (...names: string[]): string[] => actionsOf("elasticloadbalancing", ...names);

export function loadBalancerGrants(cluster: AwsCluster): Grant[] {
  if (!hasLoadBalancers(cluster)) return [];
  const reads = elb("DescribeLoadBalancers", "DescribeTags", "DescribeTargetGroups");
  return [
    ...grant("FindControllersBalancers", reads, ["*"], inRegion(cluster)),
    ...grant(
      "DeleteControllersBalancers",
      elb("DeleteLoadBalancer", "DeleteTargetGroup", "ModifyLoadBalancerAttributes"),
      ["loadbalancer/*", "targetgroup/*"].map((type) => regionalArn(cluster, "elasticloadbalancing", type)),
      { StringEquals: { ...hasTag(cluster).StringEquals, [`aws:ResourceTag/${TAG.madeBy}`]: BALANCER_ROLE } },
    ),
  ];
}
