import { EKS } from "@aws-sdk/client-eks";
import { IAM } from "@aws-sdk/client-iam";
import { expect, test } from "vitest";
import { compile } from "../../src/checks/compile.js";
import { check, down, plan, up } from "../../src/index.js";
import { apiOf, standInCharts } from "../support/charts.js";
import { EXISTING_ROLE, envOf, ORDERS, PODS, podOf, STATEMENTS, shopWith } from "../support/pod-roles.js";
import { EXAMPLE, edited, projectOf, WAVELENGTH } from "../support/project.js";
import { sandboxForTest } from "../support/sandbox.js";

process.env.KEELSON_CHART_DIR = standInCharts();

const FILES = {
  "shop.yaml": shopWith(podOf("first", "orders")),
  "scaled/Chart.yaml": JSON.stringify({ apiVersion: "v2", name: "scaled", version: "1.0.0" }),
  "scaled/templates/scaler.yaml": `apiVersion: autoscaling/{{ .Values.version }}
kind: HorizontalPodAutoscaler
metadata: { name: scaled }
spec: { maxReplicas: 2, scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: scaled } }
`,
};
const podRoles = { orders: { ...ORDERS, statements: STATEMENTS } };
const existing = { orders: { ...ORDERS, role: EXISTING_ROLE } };
const RESTART = expect.stringMatching(/^1 pod started before the IAM role pod-orders .*shop\/first/);

/** A sandbox for one cluster. Each `apply` runs under the user policy of its own file, and must leave nothing to plan. */
async function clusterOf(text, base) {
  const sandbox = await sandboxForTest();
  const { world } = sandbox;
  const file = (changes) =>
    projectOf(edited({ manifests: { shop: { path: "shop.yaml" } }, ...base, ...changes }, text), FILES);
  await sandbox.prepare(compile(await file({})).cluster);
  async function apply(changes) {
    const [project, said] = [await file(changes), []];
    await sandbox.seed(compile(project).cluster);
    await up(project, { world, onEvent: ({ message }) => message && said.push(message) });
    expect((await plan(project, { world })).changes).toEqual([]);
    return said;
  }
  return { sandbox, world, file, apply };
}

test("kubeadm: roles are turned on, move from the webhook to the policy, change, and are turned off", async () => {
  // The sandbox runs 1.34 throughout, and so has admission policies once the cluster's version has.
  const { sandbox, world, file, apply } = await clusterOf(EXAMPLE, { "pools.batch": undefined });
  const old = { "kubernetes.version": "1.33" };
  await apply(old);
  expect(await apply({ ...old, podRoles })).toContainEqual(RESTART);
  const api = await apiOf(sandbox);
  const admit = async (account) => (await api.create(`${PODS}?dryRun=All`, podOf("tried", account))).spec.containers[0];

  const { data } = await api.get("/api/v1/namespaces/kube-system/configmaps/pod-identity-webhook");
  const { RoleARN } = JSON.parse(data.config)["shop/orders"];
  expect(RoleARN).toMatch(/^arn:aws:iam::123456789012:role\/.*pod-orders/);

  // Without the sandbox's own condition, the API server calls a Service that has no endpoints.
  const path = "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations/keelson-pod-identity-webhook";
  const { webhooks } = await api.get(path);
  const matchConditions = webhooks[0].matchConditions.filter(({ name }) => !name.includes("sandbox"));
  await api.merge(path, { webhooks: [{ ...webhooks[0], matchConditions }] });
  await expect.poll(() => admit("orders").catch(String), { timeout: 30_000 }).toMatch(/failed calling webhook/);
  expect((await admit("other")).env).toBeUndefined();
  const own = await api.get("/apis/apps/v1/namespaces/kube-system/deployments/keelson-pod-identity-webhook");
  await api.create("/api/v1/namespaces/kube-system/pods?dryRun=All", {
    metadata: { name: "webhook" },
    spec: own.spec.template.spec,
  });

  const scaled = (version) => ({ charts: { scaled: { chart: "./scaled", values: { version } } } });
  const upgrade = await apply({ podRoles, ...scaled("v1") });
  expect(upgrade.filter((line) => /nstalled keelson-pod/.test(line))).toEqual([
    "Installed keelson-pod-identity",
    "Uninstalled keelson-pod-identity-webhook",
  ]);
  expect(envOf(await admit("orders")).AWS_ROLE_ARN).toBe(RoleARN);

  // The policy changes its API version in 1.36, which no sandbox runs. Helm must keep an object through such a change.
  const scaler = () => api.get("/apis/autoscaling/v2/namespaces/default/horizontalpodautoscalers/scaled");
  const { uid } = (await scaler()).metadata;
  await api.create(PODS, podOf("second", "orders"));
  const changed = await apply({ podRoles: existing, ...scaled("v2") });
  expect((await scaler()).metadata.uid).toBe(uid);
  expect(changed).toContainEqual(expect.stringMatching(/^2 pods started before .*shop\/first, shop\/second/));
  expect(envOf(await admit("orders")).AWS_ROLE_ARN).toBe(EXISTING_ROLE);

  expect(await apply({})).toContain("Uninstalled keelson-pod-identity");
  await expect.poll(async () => (await admit("orders")).env, { timeout: 30_000 }).toBeUndefined();
  await down(await file({}), { world });
  expect((await sandbox.cloud.census("eu-north-1")).role).toEqual(["billing"]);
});

test("EKS: an entry moves to podRoles with no change, and then takes an existing role", async () => {
  const base = { edges: undefined, linkerd: undefined, cilium: undefined, "pools.casablanca": undefined };
  const { sandbox, world, file, apply } = await clusterOf(WAVELENGTH, base);
  // No webhook of EKS runs in a sandbox, so the pod looks as if it were older than its association.
  expect(await apply({ "eks.podRoles": podRoles })).toContainEqual(RESTART);
  expect((await plan(await file({ podRoles }), { world })).changed).toBe(false);

  await apply({ podRoles: existing });
  const project = await file({ podRoles: existing });
  const { name: clusterName, aws } = compile(project).cluster;
  const access = { ...sandbox.cloud.administrator, region: aws.region };
  const [eks, iam] = [new EKS(access), new IAM(access)];
  const [{ associationId }] = (await eks.listPodIdentityAssociations({ clusterName, ...ORDERS })).associations.filter(
    ({ namespace }) => namespace === "shop",
  );
  expect((await eks.describePodIdentityAssociation({ clusterName, associationId })).association.roleArn).toBe(
    EXISTING_ROLE,
  );

  const online = async () =>
    (await check(project, { online: true, world })).diagnostics.filter(({ path }) => path.startsWith("podRoles"));
  expect(await online()).toEqual([]);
  const Statement = [{ Effect: "Allow", Principal: { Service: "pods.eks.amazonaws.com" }, Action: "sts:AssumeRole" }];
  const PolicyDocument = JSON.stringify({ Version: "2012-10-17", Statement });
  await iam.updateAssumeRolePolicy({ RoleName: "billing", PolicyDocument });
  expect(await online()).toMatchObject([
    { rule: "online/pod-role", message: expect.stringContaining("sts:TagSession") },
  ]);

  await down(project, { world });
  expect((await sandbox.cloud.census(aws.region)).role).toEqual(["billing"]);
  await iam.deleteRole({ RoleName: "billing" });
  expect(await online()).toMatchObject([{ rule: "online/pod-role", message: expect.stringContaining("has no role") }]);
});
