"""Elastic Load Balancing, version 2."""

import re

from moto.core.models import DEFAULT_ACCOUNT_ID as ACCOUNT
from moto.elbv2.models import elbv2_backends

from ...calls import Call
from ..principals import Caller
from ..requirements import (
    UNDOCUMENTED,
    Keys,
    Requirements,
    Resource,
    action_of,
    created,
    require,
    through,
    without_resource,
)
from ..tags import request_keys, tags_in
from .ec2_resources import backend, common_keys, existing
from .roles import linked_role

KINDS = {"application": "app", "network": "net", "gateway": "gwy"}
# A call that has several of these parameters is authorized on the first.
TARGETS = ("RuleArn", "ListenerArn", "LoadBalancerArn", "TargetGroupArn")


def derive(call: Call, _: Caller) -> Requirements:
    """A listener or a rule is created on its parent, and tagged as itself."""
    action = action_of(call)
    if call.operation.startswith("Describe"):
        yield without_resource(call)
        return
    params = call.params
    tags = tags_in(params.get("Tags"))
    subnets = [*params.get("Subnets", []), *(one["SubnetId"] for one in params.get("SubnetMappings", []))]
    keys = request_keys(tags, params.get("TagKeys", [])) | {
        "elasticloadbalancing:CreateAction": None,
        "elasticloadbalancing:Scheme": params.get("Scheme", "internet-facing"),
        "elasticloadbalancing:Subnet": subnets,
        "elasticloadbalancing:SecurityGroup": params.get("SecurityGroups"),
        "elasticloadbalancing:ListenerProtocol": params.get("Protocol"),
        "elasticloadbalancing:SecurityPolicy": params.get("SslPolicy"),
    }
    rules = [one["RuleArn"] for one in params.get("RulePriorities", [])]
    named = params.get("ResourceArns") or rules or [params[one] for one in TARGETS if one in params][:1]
    resources = [existing_resource(call, arn) for arn in named]
    made = new_arn(call, resources[0].arn if resources else "")
    if not resources and not made:
        yield without_resource(call)
        return
    for resource in resources or [created(made, "", tags)]:
        yield require(action, resource, keys)
    if made and tags:
        keys["elasticloadbalancing:CreateAction"] = call.operation
        yield require("elasticloadbalancing:AddTags", created(made, "", tags), keys)
    if call.operation == "CreateLoadBalancer":
        yield from linked_role(call, "elasticloadbalancing")
        yield from look_at_network(call, subnets)
    if call.operation == "CreateTargetGroup" and "VpcId" in params:
        yield require("ec2:DescribeInternetGateways", keys=forwarded(call), doubt=UNDOCUMENTED)


def existing_resource(call: Call, arn: str) -> Resource:
    """moto gives every load balancer, and its listeners, the ARN of an Application Load Balancer."""
    elb = elbv2_backends[ACCOUNT][call.region]
    tags = elb.tagging_service.get_tag_dict_for_resource(arn)
    for balancer in elb.load_balancers.values():
        if f"/app/{balancer.name}/" in arn:
            return Resource(arn.replace("/app/", f"/{KINDS[balancer.type]}/", 1), "", tags)
    return Resource(arn, "", tags)


def new_arn(call: Call, parent: str) -> str:
    """Returns the ARN of what a call creates, with `*` for its id, or an empty string."""
    params = call.params
    if call.operation == "CreateLoadBalancer" and "Name" in params:
        return call.arn(f"loadbalancer/{KINDS[params.get('Type', 'application')]}/{params['Name']}/*")
    if call.operation == "CreateTargetGroup":
        return call.arn(f"targetgroup/{params['Name']}/*")
    child = {"CreateListener": ":listener/", "CreateRule": ":listener-rule/"}.get(call.operation)
    return f"{re.sub(':(loadbalancer|listener)/', child, parent)}/*" if child else ""


def forwarded(call: Call) -> Keys:
    """The keys of a request that Elastic Load Balancing makes to EC2."""
    return {**common_keys(call), **through("elasticloadbalancing", call)}


def look_at_network(call: Call, subnets: list[str]) -> Requirements:
    """Elastic Load Balancing examines the VPC with the caller's credentials."""
    keys = forwarded(call)
    yield require("ec2:DescribeAccountAttributes", keys=keys)
    if call.params.get("Scheme") != "internal":
        yield require("ec2:DescribeInternetGateways", keys=keys)
    if call.params.get("SecurityGroups") and subnets:
        vpc = existing(call, backend(call).get_subnet(subnets[0]).vpc_id)
        yield require("ec2:GetSecurityGroupsForVpc", vpc, keys, UNDOCUMENTED)
