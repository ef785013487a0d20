import { beforeAll, expect, test } from "vitest";
import { named } from "../../src/cluster/addons/release.js";
import { createRole, settingsOfRole } from "../support/as-role.js";
import { balancerController } from "../support/balancer-controller.js";
import { emulatedAccount, REGION } from "../support/emulated-iam.js";

// The calls of the AWS Load Balancer Controller, under its role in the enforcing emulator.
let account;
let values;
let settings;
let node;
let serial = 0;

const tagsOf = (tags) => Object.entries(tags).map(([Key, Value]) => ({ Key, Value }));

async function groupWith(tags) {
  const TagSpecifications = [{ ResourceType: "security-group", Tags: tagsOf(tags) }];
  const group = { VpcId: account.vpc, GroupName: `group-${serial++}`, Description: "g", TagSpecifications };
  return (await account.admin.ec2.createSecurityGroup(group)).GroupId;
}

const workersOf = (name) => groupWith({ "keelson/cluster": name, [`kubernetes.io/cluster/${name}`]: "owned" });

beforeAll(async () => {
  account = await emulatedAccount({ loadBalancers: true });
  const { cloud, cluster, vpc } = account;
  await createRole(cloud, cluster, "load-balancers", { vpc: `arn:aws:ec2:${REGION}:*:vpc/${vpc}` });
  settings = await settingsOfRole(cloud, cluster, "load-balancers");
  values = { ...named(cluster.releases, "aws-load-balancer-controller").values, vpcId: vpc };
  node = await account.instance();
});

async function outcomeOf(call) {
  const { error, denied, unjudged } = await account.attempt(call);
  if (unjudged.length > 0) return `unjudged: ${JSON.stringify(unjudged)}`;
  return denied.length > 0 && error ? "denied" : (error?.message ?? "allowed");
}

async function outcomesOf(calls) {
  const outcomes = {};
  for (const [name, call] of Object.entries(calls)) outcomes[name] = await outcomeOf(call);
  return outcomes;
}

const all = (calls, outcome) => Object.fromEntries(Object.keys(calls).map((name) => [name, outcome]));

test.for(["service", "ingress"])(
  "the controller creates, changes and deletes the load balancer of a %s",
  async (kind) => {
    const controller = balancerController(settings, values, await workersOf(values.clusterName));
    let made;
    const create = async () => {
      made = await controller.create(kind, kind, account.subnets, [node]);
    };
    expect(await outcomeOf(create)).toBe("allowed");
    const calls = controller.laterCalls(made);
    expect(await outcomesOf(calls)).toEqual(all(calls, "allowed"));
  },
);

test.for([
  ["another Keelson cluster", "other", { "keelson/cluster": "other" }],
  ["another tool's cluster of the same name", "spot-lab", {}],
  ["the cluster itself that the controller did not make, such as the API's", "", { "keelson/cluster": "spot-lab" }],
])("every change is denied on the resources of %s", async ([, clusterName, defaultTags]) => {
  const workers = await groupWith({ ...defaultTags, [`kubernetes.io/cluster/${clusterName}`]: "owned" });
  const administrator = { ...account.cloud.administrator, region: REGION };
  const theirs = balancerController(administrator, { ...values, clusterName, defaultTags }, workers);
  const made = await theirs.create("ingress", `theirs-${serial}`, account.subnets, [node]);
  const ours = balancerController(settings, values, workers);
  const Tags = tagsOf({ ...values.defaultTags, "elbv2.k8s.aws/cluster": values.clusterName });
  const calls = {
    ...ours.laterCalls(made),
    claimBalancer: () => ours.elb.addTags({ ResourceArns: [made.LoadBalancerArn], Tags }),
    claimGroup: () => ours.ec2.createTags({ Resources: [made.frontend], Tags }),
    openNodes: () => ours.ec2.authorizeSecurityGroupIngress(ours.clientRule(workers)),
  };
  expect(await outcomesOf(calls)).toEqual(all(calls, "denied"));
});

test("the controller cannot create for another cluster, leave its VPC, drop its tags or delete the workers' group", async () => {
  const workers = await workersOf(values.clusterName);
  const ours = balancerController(settings, values, workers);
  const made = await ours.create("service", "kept", account.subnets, [node]);
  const { Vpc } = await account.admin.ec2.createVpc({ CidrBlock: "10.9.0.0/16" });
  const createWith = (changes) => () =>
    balancerController(settings, { ...values, ...changes }, workers).create("service", "no", account.subnets, [node]);
  const calls = {
    otherName: createWith({ clusterName: "other" }),
    otherVpc: createWith({ vpcId: Vpc.VpcId }),
    untaggedBalancer: () => ours.elb.createLoadBalancer({ Name: "no", Type: "network", Subnets: account.subnets }),
    untag: () => ours.elb.removeTags({ ResourceArns: [made.LoadBalancerArn], TagKeys: ["keelson/cluster"] }),
    untagGroup: () => ours.ec2.deleteTags({ Resources: [made.frontend] }),
    deleteWorkers: () => ours.ec2.deleteSecurityGroup({ GroupId: workers }),
  };
  expect(await outcomesOf(calls)).toEqual(all(calls, "denied"));
});
