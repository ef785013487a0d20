import { edgeGroup } from "../../cluster/firewall.js";
import type { AwsCluster } from "../../cluster/model.js";
import {
  type Arns,
  CILIUM_OPERATOR_POLICY,
  controlPlanePolicy,
  edgePolicy,
  eksPolicy,
  fleetPolicy,
  type Statement,
  workerPolicy,
} from "../../cluster/policies.js";
import { type Computed, call, type Declaration, type Expression, identifier, template } from "../hcl/syntax.js";
import { ACCOUNT, address, CALLER, resource, tagged } from "./declare.js";

export type Role = "control-plane" | "worker" | "spot-fleet" | "eks" | "cilium-operator" | `edge-${string}`;

export const EKS_KEY = address("aws_kms_key", "eks");

export const roleArn = (role: Role): Expression => address("aws_iam_role", identifier(role)).get("arn");
const roleName = (role: Role): Expression => address("aws_iam_role", identifier(role)).get("name");
export const rolePolicy = (role: Role): Expression => address("aws_iam_role_policy", identifier(role));
export const instanceProfile = (role: Role): Expression => address("aws_iam_instance_profile", identifier(role));

export function iam(cluster: AwsCluster): Declaration[] {
  const { partition, region } = cluster.aws;
  const arns: Arns<Computed> = {
    parameter: (name) => template(`arn:${partition.id}:ssm:${region}:`, ACCOUNT, `:parameter${name}`),
    object: (key) => template(address("aws_s3_bucket", "edges").get("arn"), `/${key}`),
    interfaces: ({ name, sides }) =>
      sides.map(({ side }) => address("aws_network_interface", identifier("edge", name, side)).get("arn")),
    workerRole: roleArn("worker"),
    eksKey: EKS_KEY.get("arn"),
  };
  const hasFleet = cluster.pools.some((pool) => pool.manager === "spot-fleet");
  return [
    CALLER,
    ...(cluster.eks
      ? [
          ...role(cluster, "eks", "eks.amazonaws.com", eksPolicy(arns)),
          ...role(cluster, "cilium-operator", POD_IDENTITY, CILIUM_OPERATOR_POLICY),
        ]
      : machineRole(cluster, "control-plane", controlPlanePolicy(cluster, arns))),
    ...machineRole(cluster, "worker", workerPolicy(cluster, arns)),
    ...(hasFleet ? role(cluster, "spot-fleet", "spotfleet.amazonaws.com", fleetPolicy(cluster, arns)) : []),
    ...cluster.edges.flatMap((edge) => machineRole(cluster, edgeGroup(edge), edgePolicy(cluster, edge, arns))),
  ];
}

type Policy = readonly Statement<Computed | string>[];

const POD_IDENTITY = "pods.eks.amazonaws.com";

export function policyDocument(statements: readonly object[]): Computed {
  return call("jsonencode", {
    Version: "2012-10-17",
    Statement: statements.map((one) => ({ Effect: "Allow", ...one })),
  });
}

/** It has the names of its role and its policy, by which `tools/aws/inventory/` finds it. */
export function attachPolicy(role: Role, arn: string): Declaration & Expression {
  const name = identifier(role, arn.slice(arn.lastIndexOf("/") + 1));
  return resource("aws_iam_role_policy_attachment", name, { role: roleName(role), policy_arn: arn });
}

function machineRole(cluster: AwsCluster, name: Role, policy: Policy): Declaration[] {
  return [
    ...role(cluster, name, "ec2.amazonaws.com", policy),
    tagged("aws_iam_instance_profile", identifier(name), {
      name_prefix: cluster.names.rolePrefix(name),
      path: cluster.names.iamPath,
      role: roleName(name),
    }),
  ];
}

/** The policy has the name of its role. It takes no tags, so `tools/aws/inventory/` finds it by that name. */
function role({ names }: AwsCluster, name: Role, service: string, policy: Policy): Declaration[] {
  const Action = service === POD_IDENTITY ? ["sts:AssumeRole", "sts:TagSession"] : "sts:AssumeRole";
  return [
    tagged("aws_iam_role", identifier(name), {
      name_prefix: names.rolePrefix(name),
      path: names.iamPath,
      assume_role_policy: policyDocument([{ Action, Principal: { Service: service } }]),
    }),
    resource("aws_iam_role_policy", identifier(name), {
      name: "keelson",
      role: roleName(name),
      policy: policyDocument(policy),
    }),
  ];
}
