import { AutoScaling } from "@aws-sdk/client-auto-scaling";
import { EC2 } from "@aws-sdk/client-ec2";
import { beforeAll, expect, test } from "vitest";
import { compile } from "../../src/checks/compile.js";
import { plan, up } from "../../src/index.js";
import { AUTOSCALER_LEASE } from "../../src/targets/aws/pools/autoscaler-pause.js";
import { settingsOfRole } from "../support/as-role.js";
import { apiOf } from "../support/charts.js";
import { edited, projectOf } from "../support/project.js";
import { sandboxForFile } from "../support/sandbox.js";

// The tests share one cluster. They make the calls of the autoscaler's cloudprovider/aws, under its role.
const SCALED = { autoscaler: true, "pools.general.count": 1, "pools.batch.count": { min: 0, max: 4 } };
const project = (changes = {}) => projectOf(edited({ ...SCALED, ...changes }));
const sandbox = await sandboxForFile();
const { world, cloud } = sandbox;
const { cluster } = compile(await project());
const BATCH = cluster.names.of("batch");
const admin = new AutoScaling({ ...cloud.administrator, region: cluster.aws.region });
let scaler;
let settings;

const groupOf = async (name) =>
  (await admin.describeAutoScalingGroups({ AutoScalingGroupNames: [name] })).AutoScalingGroups[0];
const resize = (AutoScalingGroupName, DesiredCapacity) =>
  scaler.setDesiredCapacity({ AutoScalingGroupName, DesiredCapacity, HonorCooldown: false });
const removeOneOf = async (name) => {
  const [{ InstanceId }] = (await groupOf(name)).Instances;
  return scaler.terminateInstanceInAutoScalingGroup({ InstanceId, ShouldDecrementDesiredCapacity: true });
};

beforeAll(async () => {
  await sandbox.seed(cluster);
  await up(await project(), { world });
  settings = await settingsOfRole(cloud, cluster, "autoscaler");
  scaler = new AutoScaling(settings);
});

test("the autoscaler finds its pool, grows it from zero and shrinks it", async () => {
  const { Tags } = await groupOf(BATCH);
  const owner = Tags.find(({ Key }) => Key === "keelson/owner").Value;
  const Filters = cluster.releases
    .find(({ name }) => name === "cluster-autoscaler")
    .values.autoDiscovery.tags.map((tag) => tag.replace("$(KEELSON_OWNER)", owner).split("="))
    .map(([key, value]) => ({ Name: `tag:${key}`, Values: [value] }));
  const { AutoScalingGroups: found } = await scaler.describeAutoScalingGroups({ Filters, MaxRecords: 100 });
  expect(found).toMatchObject([{ AutoScalingGroupName: BATCH, SuspendedProcesses: [{ ProcessName: "AZRebalance" }] }]);
  const { Overrides, LaunchTemplateSpecification } = found[0].MixedInstancesPolicy.LaunchTemplate;
  const ec2 = new EC2(settings);
  const { InstanceTypes } = await ec2.describeInstanceTypes({ InstanceTypes: [Overrides[0].InstanceType] });
  expect(InstanceTypes).toHaveLength(1);
  // Version 1.31 reads the launch template even of a group with overrides.
  const { LaunchTemplateId, Version } = LaunchTemplateSpecification;
  const template = await ec2.describeLaunchTemplateVersions({ LaunchTemplateId, Versions: [Version] });
  expect(template.LaunchTemplateVersions).toHaveLength(1);
  await resize(BATCH, 3);
  expect((await scaler.describeScalingActivities({ AutoScalingGroupName: BATCH })).Activities).toHaveLength(3);
  await removeOneOf(BATCH);
  expect((await groupOf(BATCH)).DesiredCapacity).toBe(2);
  expect((await cloud.control("iam/report")).unjudged).toEqual([]);
});

test("the autoscaler may not resize a fixed pool, or a pool of another cluster or another state", async ({
  onTestFinished,
}) => {
  const { Tags, MixedInstancesPolicy, VPCZoneIdentifier } = await groupOf(BATCH);
  const { LaunchTemplateId } = MixedInstancesPolicy.LaunchTemplate.LaunchTemplateSpecification;
  const copy = async (AutoScalingGroupName, edit) => {
    await admin.createAutoScalingGroup({
      ...{ AutoScalingGroupName, VPCZoneIdentifier, MinSize: 0, MaxSize: 2, DesiredCapacity: 1 },
      MixedInstancesPolicy: {
        LaunchTemplate: { ...MixedInstancesPolicy.LaunchTemplate, LaunchTemplateSpecification: { LaunchTemplateId } },
      },
      Tags: Tags.map(edit).map(({ Key, Value }) => ({ Key, Value, PropagateAtLaunch: false })),
    });
    onTestFinished(() => admin.deleteAutoScalingGroup({ AutoScalingGroupName, ForceDelete: true }));
    return AutoScalingGroupName;
  };
  const renamed = (text) => text.replace(cluster.name, "other");
  for (const name of [
    cluster.names.of("general"),
    await copy("other.batch", ({ Key, Value }) => ({ Key: renamed(Key), Value: renamed(Value) })),
    await copy(cluster.names.of("theirs"), (tag) => (tag.Key === "keelson/owner" ? { ...tag, Value: "another" } : tag)),
  ]) {
    await expect(resize(name, 1), name).rejects.toThrow(/not authorized/);
    await expect(removeOneOf(name), name).rejects.toThrow(/not authorized/);
  }
});

test("a size that the autoscaler set is no drift, and outlasts new bounds and a roll that holds its Lease", async () => {
  await resize(BATCH, 2);
  expect((await plan(await project(), { world })).changes).toEqual([]);
  const api = await apiOf(sandbox);
  await api.apply(AUTOSCALER_LEASE, {
    ...{ apiVersion: "coordination.k8s.io/v1", kind: "Lease", metadata: { name: "cluster-autoscaler" } },
    spec: { holderIdentity: "a-pod", leaseDurationSeconds: 1 },
  });
  const old = (await groupOf(BATCH)).Instances.map(({ InstanceId }) => InstanceId);
  await up(await project({ "pools.batch.count": { min: 1, max: 3 }, "pools.batch.labels": { tier: "new" } }), {
    world,
  });
  const { DesiredCapacity, Instances } = await groupOf(BATCH);
  expect([DesiredCapacity, Instances.map(({ InstanceId }) => old.includes(InstanceId))]).toEqual([2, [false, false]]);
  expect((await api.get(AUTOSCALER_LEASE)).spec).toMatchObject({ holderIdentity: "", renewTime: expect.any(String) });
});
