import { expect, test } from "vitest";
import { interruptSpotInstance } from "../../../src/sandbox/aws/scarcity.js";
import { KUBELET_CERTIFICATES } from "../../../src/sandbox/drills/kubelet-certificates.js";
import { POD_ROLES } from "../../../src/sandbox/drills/pod-roles/drill.js";
import { bootedCluster } from "../../support/booted.js";
import { runDrill } from "../../support/drills.js";
import { expectOpenEtcdFound, expectRouteNeeded, networkOf } from "../../support/firewall.js";

const podRoles = {
  web: { namespace: "default", serviceAccount: "web", policies: ["arn:aws:iam::aws:policy/AmazonS3ReadOnlyAccess"] },
};

test("a pool rolls with no failed request, and finishes after a kill, its nodes get certificates and its pods roles, and the lab follows rules, routes and notices", async (context) => {
  const cluster = await bootedCluster(context, { metrics: true, podRoles });
  const old = await cluster.workerIds();
  cluster.edit({ "pools.general.labels.workload": "other" });
  await cluster.withoutAFailedRequest(async () => {
    await cluster.kill("up", /Drained and terminated/, async () =>
      (await cluster.machines()).workers.some(({ madeWith }) => madeWith === "released"),
    );
    expect((await cluster.up()).changes).toMatchObject([
      { address: "pool.general", attributes: [expect.stringContaining("that an interrupted `up` detached")] },
    ]);
  });
  expect((await cluster.workerIds()).filter((id) => !old.includes(id))).toHaveLength(2);
  expect((await cluster.nodes()).map(({ metadata }) => metadata.labels.workload).sort()).toEqual([
    "other",
    "other",
    undefined,
  ]);

  expect(await runDrill(cluster, KUBELET_CERTIFICATES)).toMatchObject({ figures: { kubelets: 3 } });
  expect(await runDrill(cluster, POD_ROLES)).toMatchObject({ figures: { pods: 2 } });

  const network = await networkOf(cluster);
  await expectOpenEtcdFound(network);
  await expectRouteNeeded(network);

  const [worker] = network.workers;
  await interruptSpotInstance(network.sandbox.cloud, worker.id);
  const notice = () => cluster.on(worker, ". /opt/keelson/common.sh; metadata spot/instance-action");
  await cluster.until(async () => JSON.parse(await notice()).action === "terminate");
});
