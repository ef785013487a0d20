import type { Cluster } from "../../cluster/model.js";
import { type Arns, controlPlanePolicy, fleetPolicy, type Statement, workerPolicy } from "../../cluster/policies.js";
import { type Computed, call, type Declaration, type Expression, identifier, template } from "../hcl/syntax.js";
import { address, data, resource, tagged } from "./declare.js";

export type Role = "control-plane" | "worker" | "spot-fleet";

export const roleArn = (role: Role): Expression => address("aws_iam_role", identifier(role)).get("arn");
export const rolePolicy = (role: Role): Expression => address("aws_iam_role_policy", identifier(role));
export const instanceProfile = (role: Role): Expression => address("aws_iam_instance_profile", identifier(role));

export function iam(cluster: Cluster): Declaration[] {
  const { partition, region } = cluster.aws;
  const caller = data("aws_caller_identity", "current", {});
  const arns: Arns<Computed> = {
    parameter: (name) => template(`arn:${partition.id}:ssm:${region}:`, caller.get("account_id"), `:parameter${name}`),
    workerRole: roleArn("worker"),
  };
  const hasFleet = cluster.pools.some((pool) => pool.manager === "spot-fleet");
  return [
    caller,
    ...machineRole(cluster, "control-plane", controlPlanePolicy(cluster, arns)),
    ...machineRole(cluster, "worker", workerPolicy(cluster, arns)),
    ...(hasFleet ? role(cluster, "spot-fleet", "spotfleet.amazonaws.com", fleetPolicy(cluster, arns)) : []),
  ];
}

type Policy = readonly Statement<Computed | string>[];

function machineRole(cluster: Cluster, name: Role, policy: Policy): Declaration[] {
  return [
    ...role(cluster, name, "ec2.amazonaws.com", policy),
    tagged("aws_iam_instance_profile", identifier(name), {
      name_prefix: cluster.names.rolePrefix(name),
      path: cluster.names.iamPath,
      role: address("aws_iam_role", identifier(name)).get("name"),
    }),
  ];
}

/** The policy has the name of its role. It takes no tags, so `tools/aws/inventory.ts` finds it by that name. */
function role({ names }: Cluster, name: Role, service: string, policy: Policy): Declaration[] {
  const document = (statements: readonly object[]): Computed =>
    call("jsonencode", { Version: "2012-10-17", Statement: statements.map((one) => ({ Effect: "Allow", ...one })) });
  const declared = tagged("aws_iam_role", identifier(name), {
    name_prefix: names.rolePrefix(name),
    path: names.iamPath,
    assume_role_policy: document([{ Action: "sts:AssumeRole", Principal: { Service: service } }]),
  });
  return [
    declared,
    resource("aws_iam_role_policy", identifier(name), {
      name: "keelson",
      role: declared.get("name"),
      policy: document(policy),
    }),
  ];
}
