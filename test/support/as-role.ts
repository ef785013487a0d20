/** Calls to the enforcing emulator under one of a cluster's roles, as the role's pods would make them. */
import { IAM } from "@aws-sdk/client-iam";
import { STS } from "@aws-sdk/client-sts";
import { TAG } from "../../src/cluster/names.js";
import { rolesOf } from "../../src/cluster/roles.js";
import { identifier } from "../../src/format/hcl/syntax.js";
import { ACCOUNT } from "../../src/sandbox/aws/cloud.js";

const administratorIn = (cloud, { aws }) => ({ ...cloud.administrator, region: aws.region });

const documentOf = (statements) =>
  JSON.stringify({ Version: "2012-10-17", Statement: statements.map((one) => ({ Effect: "Allow", ...one })) });

/**
 * Creates one of a cluster's roles with its inline policy, for a test that runs no `up`. `arns` replaces members of
 * `Arns`, such as `vpc`, which otherwise names no existing VPC.
 */
export async function createRole(cloud, cluster, name, arns = {}) {
  const { names, aws } = cluster;
  const arn = (service, resource) => `arn:${aws.partition.id}:${service}:${aws.region}:*:${resource}`;
  const { policy, service } = rolesOf(cluster, {
    parameter: (path) => arn("ssm", `parameter${path}`),
    object: (key) => `arn:${aws.partition.id}:s3:::edges/${key}`,
    backup: (key) => `arn:${aws.partition.id}:s3:::backups/${key}`,
    interfaces: () => [],
    role: (role) => `arn:${aws.partition.id}:iam::${ACCOUNT}:role${names.iamPath}${names.rolePrefix(role)}test`,
    ec2: (kind) => arn("ec2", `${kind}/*`),
    vpc: arn("ec2", "vpc/vpc-none"),
    eksKey: arn("kms", "key/none"),
    owner: "none",
    ...arns,
  }).find((role) => role.name === name);
  const [iam, RoleName] = [new IAM(administratorIn(cloud, cluster)), `${names.rolePrefix(name)}test`];
  await iam.createRole({
    RoleName,
    Path: names.iamPath,
    AssumeRolePolicyDocument: documentOf([{ Action: "sts:AssumeRole", Principal: { Service: service } }]),
    Tags: [{ Key: TAG.address, Value: `aws_iam_role.${identifier(name)}` }],
  });
  await iam.putRolePolicy({ RoleName, PolicyName: "keelson", PolicyDocument: documentOf(policy) });
}

/**
 * The SDK settings of a session of a role that `up` or `createRole` has created. The administrator opens the session,
 * so the role's trust policy plays no part. Every call with these settings is judged by the role's policies.
 */
export async function settingsOfRole(cloud, cluster, name) {
  const [settings, { names }] = [administratorIn(cloud, cluster), cluster];
  const { Roles } = await new IAM(settings).listRoles({ PathPrefix: names.iamPath });
  const role = Roles.find(
    ({ Path, RoleName }) => Path === names.iamPath && RoleName.startsWith(names.rolePrefix(name)),
  );
  if (!role) throw new Error(`The cluster ${cluster.name} has no role ${name} in the emulator.`);
  const { Credentials } = await new STS(settings).assumeRole({ RoleArn: role.Arn, RoleSessionName: "pod" });
  return { ...cloud.settingsOf(Credentials.AccessKeyId), region: cluster.aws.region };
}
