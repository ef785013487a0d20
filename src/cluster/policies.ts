import type { Cluster } from "./model.js";
import { TAG } from "./names.js";

export interface Statement<Resource = string> {
  readonly Sid: string;
  readonly Action: readonly string[];
  readonly Resource: readonly Resource[];
  readonly Condition?: Readonly<Record<string, Readonly<Record<string, string>>>>;
}

/** What is known only at apply, in whichever form the caller needs. */
export interface Arns<Resource> {
  parameter(name: string): Resource;
  readonly workerRole: Resource;
}

type Policy<Resource> = Statement<Resource | "*">[];

/** Granted here because AmazonSSMManagedInstanceCore would also allow reading every parameter in the account. */
const SESSION_MANAGER: Statement<"*"> = {
  Sid: "SessionManager",
  Action: [
    "ssm:UpdateInstanceInformation",
    "ssmmessages:CreateControlChannel",
    "ssmmessages:CreateDataChannel",
    "ssmmessages:OpenControlChannel",
    "ssmmessages:OpenDataChannel",
  ],
  Resource: ["*"],
};

export function workerPolicy<Resource>({ names }: Cluster, arns: Arns<Resource>): Policy<Resource> {
  const readable = [names.endpointParameter, names.joinParameter].map(arns.parameter);
  return [SESSION_MANAGER, { Sid: "Join", Action: ["ssm:GetParameter"], Resource: readable }];
}

/** All that the cloud controller's two node controllers call. EC2 cannot limit these to any resource. */
const CLOUD_CONTROLLER: Statement<"*"> = {
  Sid: "CloudController",
  Action: ["ec2:DescribeAvailabilityZones", "ec2:DescribeInstanceTopology", "ec2:DescribeInstances"],
  Resource: ["*"],
};

export function controlPlanePolicy<Resource>(cluster: Cluster, arns: Arns<Resource>): Policy<Resource> {
  const own = arns.parameter(`${cluster.names.controlPlaneParameters}/*`);
  return [
    ...workerPolicy(cluster, arns),
    CLOUD_CONTROLLER,
    { Sid: "ShareKeys", Action: ["ssm:GetParameter", "ssm:PutParameter"], Resource: [own] },
    { Sid: "RenewJoinToken", Action: ["ssm:PutParameter"], Resource: [arns.parameter(cluster.names.joinParameter)] },
  ];
}

/** AmazonEC2SpotFleetTaggingRole, but unable to pass any other role or to end another cluster's machines. */
export function fleetPolicy<Resource>(cluster: Cluster, arns: Arns<Resource>): Policy<Resource> {
  return [
    {
      Sid: "Launch",
      Action: [
        "ec2:CreateTags",
        "ec2:DescribeImages",
        "ec2:DescribeInstanceStatus",
        "ec2:DescribeSubnets",
        "ec2:RequestSpotInstances",
        "ec2:RunInstances",
      ],
      Resource: ["*"],
    },
    {
      Sid: "Terminate",
      Action: ["ec2:TerminateInstances"],
      Resource: ["*"],
      Condition: { StringEquals: { [`ec2:ResourceTag/${TAG.cluster}`]: cluster.name } },
    },
    { Sid: "PassWorkerRole", Action: ["iam:PassRole"], Resource: [arns.workerRole] },
  ];
}
