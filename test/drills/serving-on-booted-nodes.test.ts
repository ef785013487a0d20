/** Pods' roles and the kubelets' serving certificates, on booted machines. */
import { IAM } from "@aws-sdk/client-iam";
import { expect, test } from "vitest";
import { KUBELET_CERTIFICATES, kubeletFault } from "../../src/sandbox/drills/kubelet-certificates.js";
import { POD_ROLES } from "../../src/sandbox/drills/pod-roles/drill.js";
import { bootedCluster } from "../support/booted.js";
import { runDrill } from "../support/drills.js";
import { needsLab } from "../support/lab.js";
import { keelsonJson } from "../support/programs.js";
import { edited, folderWith } from "../support/project.js";
import { upstreamCharts } from "../support/upstream.js";

const LONG = { timeout: 2_400_000 };
const SMALL = { "pools.batch": undefined, "pools.general.count": 1 };
const podRoles = {
  web: { namespace: "shop", serviceAccount: "web", policies: ["arn:aws:iam::aws:policy/AmazonS3ReadOnlyAccess"] },
};
const EVERYTHING = {
  ...{ ...SMALL, "pools.general.count": { min: 1, max: 3 }, podRoles },
  ...{ loadBalancers: true, autoscaler: true, metrics: true },
  certificates: { email: "platform@shop.test", staging: true },
  dns: { zoneId: "Z0123456789ABCDEFGHIJ", domain: "shop.test" },
};

async function rehearseEverything(changes, KEELSON_CHART_DIR) {
  const cwd = folderWith({ "cluster.yaml": edited({ ...EVERYTHING, ...changes }) });
  const { steps, standIns } = await keelsonJson(["rehearse", "--nodes"], { cwd, env: { KEELSON_CHART_DIR } });
  expect(steps.filter(({ status }) => status === "failed")).toEqual([]);
  expect(Object.fromEntries(steps.map((step) => [step.id, step]))).toMatchObject({
    "kubelet-certificates": { status: "passed", figures: { kubelets: 2 } },
    "pod-roles": { status: "passed", figures: { serviceAccounts: 5, pods: 10 } },
  });
  return {
    skipped: steps.flatMap(({ id, status }) => (status === "skipped" ? id : [])),
    standIns: standIns.join("\n"),
  };
}

test("every add-on with its real chart, on a version that needs the webhook", LONG, async (context) => {
  needsLab(context);
  const { skipped, standIns } = await rehearseEverything({ "kubernetes.version": "1.33" }, upstreamCharts(context));
  expect(skipped).toEqual([]);
  expect(standIns).toMatch(/stands in for the pod identity webhook[\s\S]*stands in for kubelet-csr-approver/);
});

test("every add-on without upstream's charts, on a newer version than the lab has", LONG, async (context) => {
  needsLab(context);
  const { standIns } = await rehearseEverything(
    { "kubernetes.version": "1.36", "pools.general.publicIp": true },
    folderWith(),
  );
  expect(standIns).not.toContain("stands in for the pod identity webhook");
});

test("metrics and a role are turned on in a running cluster", LONG, async (context) => {
  const cluster = await bootedCluster(context, SMALL);
  const faultOf = async (change = (node) => node) => {
    const [{ lab }, [node]] = [await cluster.sandbox(), await cluster.nodes()];
    return kubeletFault(lab, node.metadata.name, change(node));
  };
  expect(await faultOf()).toMatch(/self.signed certificate/);

  cluster.edit({ metrics: true, podRoles });
  await cluster.up();
  expect(await runDrill(cluster, KUBELET_CERTIFICATES)).toMatchObject({ figures: { kubelets: 2 } });
  expect(await runDrill(cluster, POD_ROLES)).toMatchObject({ figures: { serviceAccounts: 1, pods: 2 } });
  expect((await cluster.succeed("plan")).changes).toEqual([]);

  const foreign = { type: "ExternalIP", address: "192.0.2.99" };
  const claiming = ({ status }) => ({ status: { addresses: [...status.addresses, foreign] } });
  expect(await faultOf(claiming)).toMatch(/for 192.0.2.99: [\s\S]*IP address mismatch/);

  const iam = new IAM(await cluster.access());
  const role = (await iam.listRoles({})).Roles.find(({ RoleName }) => RoleName.includes("pod-web"));
  const { Statement, ...trust } = JSON.parse(decodeURIComponent(role.AssumeRolePolicyDocument));
  const PolicyDocument = JSON.stringify({ ...trust, Statement: Statement.map(({ Condition: _, ...rest }) => rest) });
  await iam.updateAssumeRolePolicy({ RoleName: role.RoleName, PolicyDocument });
  await expect(runDrill(cluster, POD_ROLES)).rejects.toThrow("which has no role, got credentials");
});
