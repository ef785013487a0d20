/** The permissions for the calls that the AWS Load Balancer Controller makes for Services and Ingresses. */
import { CONTROLLER_TAG } from "../../load-balancers.js";
import type { AwsCluster } from "../../model.js";
import { TAG } from "../../names.js";
import type { Arns, Policy } from "../../policies.js";

const elb = (...names: string[]): string[] => names.map((name) => `elasticloadbalancing:${name}`);
const ec2 = (...names: string[]): string[] => names.map((name) => `ec2:${name}`);

const READS = [
  // An Ingress that names no certificate gets the one in ACM that matches its hosts.
  "acm:DescribeCertificate",
  "acm:ListCertificates",
  ...ec2("DescribeAvailabilityZones", "DescribeInstances", "DescribeNetworkInterfaces", "DescribeRouteTables"),
  ...ec2("DescribeSecurityGroups", "DescribeSubnets", "DescribeVpcs"),
  // Elastic Load Balancing makes these calls with the permissions of its caller.
  ...ec2("DescribeAccountAttributes", "DescribeAddresses", "DescribeInternetGateways", "DescribeIpamPools"),
  ...ec2("DescribeVpcPeeringConnections", "GetSecurityGroupsForVpc"),
  ...elb("DescribeCapacityReservation", "DescribeListenerAttributes", "DescribeListenerCertificates"),
  ...elb("DescribeListeners", "DescribeLoadBalancerAttributes", "DescribeLoadBalancers", "DescribeRules"),
  ...elb("DescribeTags", "DescribeTargetGroupAttributes", "DescribeTargetGroups", "DescribeTargetHealth"),
  ...elb("DescribeTrustStores"),
];

/** A listener is created on its load balancer, and a rule on its listener. */
const CHANGES = [
  ...elb("DeleteLoadBalancer", "ModifyCapacityReservation", "ModifyIpPools", "ModifyLoadBalancerAttributes"),
  ...elb("SetIpAddressType", "SetSecurityGroups", "SetSubnets"),
  ...elb("CreateListener", "DeleteListener", "ModifyListener", "ModifyListenerAttributes"),
  ...elb("AddListenerCertificates", "RemoveListenerCertificates"),
  ...elb("CreateRule", "DeleteRule", "ModifyRule", "SetRulePriorities"),
  ...elb("DeleteTargetGroup", "ModifyTargetGroup", "ModifyTargetGroupAttributes"),
  ...elb("DeregisterTargets", "RegisterTargets"),
];

const RULES = ec2("AuthorizeSecurityGroupIngress", "RevokeSecurityGroupIngress");

/**
 * The controller's resources have two tags. The API's load balancers lack the controller's, and the resources of
 * another tool's cluster of the same name lack Keelson's.
 */
export function loadBalancerPolicy<Resource>(cluster: AwsCluster, arns: Arns<Resource>): Policy<Resource> {
  const { name, names, aws } = cluster;
  const keys = [CONTROLLER_TAG, TAG.cluster];
  const both = (prefix: string) => Object.fromEntries(keys.map((key) => [`${prefix}/${key}`, name]));
  const inRegion = { "aws:RequestedRegion": aws.region };
  const [requested, tagged] = [both("aws:RequestTag"), both("aws:ResourceTag")];
  const groups = arns.ec2("security-group");
  const creations = ["CreateListener", "CreateLoadBalancer", "CreateRule", "CreateTargetGroup"];
  return [
    { Sid: "Look", Action: READS, Resource: ["*"], Condition: { StringEquals: inRegion } },
    {
      // The first load balancer in an account creates this role.
      Sid: "CreateServiceLinkedRole",
      Action: ["iam:CreateServiceLinkedRole"],
      Resource: ["*"],
      Condition: { StringEquals: { "iam:AWSServiceName": "elasticloadbalancing.amazonaws.com" } },
    },
    {
      Sid: "CreateLoadBalancers",
      Action: elb("CreateLoadBalancer", "CreateTargetGroup"),
      Resource: ["*"],
      Condition: { StringEquals: { ...inRegion, ...requested } },
    },
    {
      Sid: "TagNewLoadBalancers",
      Action: elb("AddTags"),
      Resource: ["*"],
      Condition: { StringEquals: { ...requested, "elasticloadbalancing:CreateAction": creations } },
    },
    {
      Sid: "ChangeOwnLoadBalancers",
      Action: CHANGES,
      Resource: ["*"],
      Condition: { StringEquals: { ...inRegion, ...tagged } },
    },
    {
      Sid: "CreateGroups",
      Action: ec2("CreateSecurityGroup"),
      Resource: [groups],
      Condition: { StringEquals: requested },
    },
    { Sid: "PlaceGroups", Action: ec2("CreateSecurityGroup"), Resource: [arns.vpc] },
    {
      Sid: "TagNewGroups",
      Action: ec2("CreateTags"),
      Resource: [groups],
      Condition: { StringEquals: { "ec2:CreateAction": "CreateSecurityGroup" } },
    },
    {
      Sid: "ChangeOwnGroups",
      Action: [...RULES, ...ec2("DeleteSecurityGroup")],
      Resource: [groups],
      Condition: { StringEquals: tagged },
    },
    {
      // Of Keelson's groups, only that of the workers has the Kubernetes tag.
      Sid: "AdmitToWorkers",
      Action: RULES,
      Resource: [groups],
      Condition: {
        StringEquals: { [`aws:ResourceTag/${TAG.cluster}`]: name, [`aws:ResourceTag/${names.kubernetesTag}`]: "owned" },
      },
    },
    {
      // A DeleteTags call that names no key would delete them all.
      Sid: "RetagOwnResources",
      Action: [...ec2("CreateTags", "DeleteTags"), ...elb("AddTags", "RemoveTags")],
      Resource: ["*"],
      Condition: {
        StringEquals: { ...inRegion, ...tagged },
        Null: { "aws:TagKeys": "false" },
        "ForAllValues:StringNotEquals": { "aws:TagKeys": keys },
      },
    },
  ];
}
