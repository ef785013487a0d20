import { once } from "node:events";
import { connect, createServer } from "node:net";
import { EC2 } from "@aws-sdk/client-ec2";
import { beforeAll, beforeEach, expect, test } from "vitest";
import { compile } from "../../src/checks/compile.js";
import { Run } from "../../src/engine/run.js";
import { ClusterWaiter } from "../../src/targets/aws/cluster-waiter.js";
import { AwsContext } from "../../src/targets/aws/context.js";
import { Parameters } from "../../src/tools/aws/parameters.js";
import { KubernetesApi } from "../../src/tools/kubernetes.js";
import { edited, projectOf } from "../support/project.js";
import { EMULATOR_ONLY, sandboxForFile } from "../support/sandbox.js";

// The wait for a cluster, against the emulator and a real API server. The test plays the machines' part.
const logs = new Map();
let sandbox;
let silent;
let cluster;
let access;
let member;
/** Each test has its own, so it sees no machine of another. */
let owner;

const watch = (seconds = 0, world = {}) => {
  const machines = { ...sandbox.world.machines, bootLog: async (_, id) => logs.get(id) ?? "" };
  const session = { desired: cluster, owner, run: new Run({}), timeoutSeconds: seconds };
  return new ClusterWaiter(
    new AwsContext({ ...session, world: { ...sandbox.world, aws: access, machines, ...world } }),
    cluster,
  );
};

async function launch(tags) {
  const Tags = Object.entries({ "keelson/cluster": "spot-lab", "keelson/owner": owner, ...tags }).map(
    ([Key, Value]) => ({ Key, Value }),
  );
  const request = {
    ImageId: "ami-00000000000a3d640",
    MinCount: 1,
    MaxCount: 1,
    TagSpecifications: [{ ResourceType: "instance", Tags }],
  };
  return (await new EC2(access).runInstances(request)).Instances[0].InstanceId;
}

async function join(name, boot, status = "True") {
  await (await watch().api()).create("/api/v1/nodes", {
    metadata: { name, annotations: { "keelson/boot": boot } },
    status: { conditions: [{ type: "Ready", status, message: "no network" }] },
  });
}

const terminate = (id) => new EC2(access).terminateInstances({ InstanceIds: [id] });

beforeAll(async () => {
  ({ cluster } = compile(await projectOf(edited({ "pools.batch": undefined, "pools.general.count": 1 }))));
  sandbox = await sandboxForFile();
  access = { ...sandbox.cloud.sdkSettings, region: cluster.aws.region };
  await sandbox.cloud.seed(cluster);
  await new Parameters(access).put(
    cluster.names.endpointParameter,
    '{"internal":"int.invalid","public":"api.invalid"}',
    "String",
  );
  await sandbox.startApi(cluster);
  silent = await sandboxForFile(EMULATOR_ONLY);
  await silent.cloud.seed(cluster);
});

beforeEach(({ task }) => {
  owner = task.id;
  access = { ...sandbox.cloud.sdkSettings, region: cluster.aws.region };
});

/** In an account where no control plane has published anything. */
async function launchSilentMember() {
  access = { ...silent.cloud.sdkSettings, region: cluster.aws.region };
  member = await launch({ "keelson/member": "1" });
}

/** Also plays the kubelet, which mirrors etcd's static pod. */
async function joinMember(etcdReady = "True") {
  const id = await launch({ "keelson/member": "1" });
  await join(id, "done");
  const [api, pods] = [await watch().api(), "/api/v1/namespaces/kube-system/pods"];
  await api.create(pods, {
    metadata: {
      name: `etcd-${id}`,
      labels: { component: "etcd" },
      annotations: { "kubernetes.io/config.mirror": "1" },
    },
    spec: { nodeName: id, containers: [{ name: "etcd", image: "etcd" }] },
  });
  await api.merge(`${pods}/etcd-${id}/status`, { status: { conditions: [{ type: "Ready", status: etcdReady }] } });
}

test("a Ready control plane whose etcd is not ready is named", async () => {
  await joinMember("False");
  await expect(watch().controlPlane()).rejects.toThrow("The etcd member on control plane 1 is not ready");
});

test("a control plane that does not come up is named, with its boot log", async () => {
  await launchSilentMember();
  logs.set(member, "\x1b[32mpulling images\x1b[0m\r\n");
  await expect(watch().api()).rejects.toThrow(
    new RegExp(`Missing: ${member} \\(control plane 1\\)[^]*\\| pulling images$`),
  );
});

test("a node whose boot failed ends the wait at once", async () => {
  await launchSilentMember();
  logs.set(member, "E: no such package\nkeelson: FAILED: could not install Kubernetes\ncloud-init noise\n");
  await expect(watch(3600).api()).rejects.toThrow(
    /failed to boot: could not install Kubernetes\n.*\n.*no such package\n.*FAILED.*$/,
  );
});

test("an API that cannot be reached points to allowCidrs", async () => {
  const closed = { reach: () => ({ host: "127.0.0.1", port: Number(new URL(sandbox.cloud.url).port) }) };
  await expect(watch(0, closed).api()).rejects.toMatchObject({ hint: expect.stringContaining("api.allowCidrs") });
});

test("a request is sent again through an outage, unless that could make two objects", async () => {
  const real = (await watch().api()).access;
  let drops = 0;
  const balancer = createServer((client) => {
    if (drops-- > 0) return client.destroy();
    const server = connect(real.address).on("error", () => client.destroy());
    return client
      .on("error", () => server.destroy())
      .pipe(server)
      .pipe(client);
  });
  await once(balancer.listen(0, "127.0.0.1").unref(), "listening");
  const address = { host: "127.0.0.1", port: balancer.address().port };
  const api = new KubernetesApi({ ...real, address }, { seconds: 60 });
  drops = 2;
  expect(await api.get("/api/v1/namespaces/default")).toMatchObject({ kind: "Namespace" });
  drops = 1;
  await expect(api.create("/api/v1/namespaces", { metadata: { generateName: "a" } })).rejects.toThrow("Cannot reach");
});

test("a pool without machines points to capacity, and another state's machine does not count", async () => {
  await joinMember();
  await join(await launch({ "keelson/pool": "general", "keelson/owner": "another" }), "done");
  await expect(watch().nodes()).rejects.toMatchObject({
    message: expect.stringContaining("general: 0 of 1"),
    hint: expect.stringContaining("Spot capacity"),
  });
});

test("a worker that is still in its steps has not joined, and is named", async () => {
  await joinMember();
  const id = await launch({ "keelson/pool": "general" });
  logs.set(id, "keelson: running postBoot step 1");
  await join(id, undefined);
  await expect(watch().nodes()).rejects.toThrow(new RegExp(`${id} \\(pool general\\)[^]*running postBoot step 1`));
});

test("a failed step that could not be written to the Node is found in the log", async () => {
  await joinMember();
  const id = await launch({ "keelson/pool": "general" });
  logs.set(id, "keelson: running postBoot step 1\nkeelson: FAILED: postBoot step 1 ended with status 4");
  await join(id, undefined);
  await expect(watch(3600).nodes()).rejects.toThrow(`${id} (pool general) failed to boot: postBoot step 1`);
});

test("a worker that is not Ready is named, with the kubelet's reason", async () => {
  await joinMember();
  const id = await launch({ "keelson/pool": "general" });
  await join(id, "done", "False");
  await expect(watch().nodes()).rejects.toThrow(`${id} (pool general): no network`);
});

test("a failed step fails the wait, until that machine is gone", async () => {
  await joinMember();
  const id = await launch({ "keelson/pool": "general" });
  await join(id, "failed: postBoot step 2 ended with status 3");
  await expect(watch(3600).nodes()).rejects.toThrow(`${id} (pool general) failed to boot: postBoot step 2`);
  await terminate(id);

  const waiting = watch(120).nodes();
  await join(await launch({ "keelson/pool": "general" }), "done");
  expect(await waiting).toBe(2);
});
