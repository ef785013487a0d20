import { readdirSync } from "node:fs";
import { join } from "node:path";
import { EKS } from "@aws-sdk/client-eks";
import { expect, test } from "vitest";
import { down } from "../../src/index.js";
import { AwsSession } from "../../src/operations/aws-session.js";
import { compile } from "../../src/operations/compile.js";
import { standInCharts } from "../support/charts.js";
import { clusterForTest, persistentCluster } from "../support/persistent.js";
import { expectPolicies } from "../support/policy.js";
import { keelsonJson } from "../support/programs.js";
import { COMPANY, COMPANY_FILES, edited, projectOf } from "../support/project.js";

process.env.KEELSON_CHART_DIR = standInCharts();
const env = { ORDERS_DB_PASSWORD: "a secret" };

test("a missing variable stops `up` before it starts", async () => {
  const { cwd } = persistentCluster(COMPANY, { files: COMPANY_FILES });
  const { error, stderr } = await keelsonJson(["up", "--sandbox", "--yes"], {
    cwd,
    env: { ...env, ORDERS_DB_PASSWORD: "" },
  });
  expect(error.message).toContain("ORDERS_DB_PASSWORD, for database.password of charts.orders");
  expect([stderr.includes("Plan"), readdirSync(join(cwd, ".keelson"))]).toEqual([false, [".gitignore"]]);
});

test("EKS gets what the example names, `down` leaves what the sandbox was given, and the documented policies are just enough", async () => {
  const cluster = await clusterForTest(COMPANY, { files: COMPANY_FILES, env });
  const [{ cwd }, sandbox, project] = [cluster, await cluster.sandbox(), await cluster.project()];
  const { world } = sandbox;
  const { api } = await AwsSession.with(project, compile(project).cluster, { world }, (session) =>
    session.connection(),
  );
  // The second plan is empty, also without the variable.
  const { changed, notes } = await keelsonJson(["plan", "--sandbox"], { cwd, env: { ...env, ORDERS_DB_PASSWORD: "" } });
  expect([changed, notes]).toEqual([false, [expect.stringContaining("needs the variable ORDERS_DB_PASSWORD")]]);

  const eks = new EKS({
    ...sandbox.cloud.sdkSettings,
    region: "eu-west-1",
    credentials: { accessKeyId: "reader", secretAccessKey: "x" },
  });
  const [clusterName, principalArn] = ["shop", "arn:aws:iam::123456789012:role/developers"];
  expect(
    (await eks.listAssociatedAccessPolicies({ clusterName, principalArn })).associatedAccessPolicies,
  ).toMatchObject([
    {
      policyArn: "arn:aws:eks::aws:cluster-access-policy/AmazonEKSEditPolicy",
      accessScope: { type: "namespace", namespaces: ["shop"] },
    },
  ]);
  expect(
    (await eks.listPodIdentityAssociations({ clusterName })).associations.map((one) => one.serviceAccount).sort(),
  ).toEqual(["cilium-operator", "ebs-csi-controller-sa", "orders"]);
  expect((await eks.listAddons({ clusterName })).addons).toEqual(
    expect.arrayContaining(["aws-ebs-csi-driver", "metrics-server"]),
  );
  expect((await eks.describeCluster({ name: clusterName })).cluster.logging.clusterLogging).toContainEqual({
    enabled: true,
    types: expect.toSatisfy((types) => types.toSorted().join() === "api,audit"),
  });
  expect((await api.get("/apis/storage.k8s.io/v1/storageclasses/ebs-gp3")).parameters.encrypted).toBe("true");

  // With a mistake in the file, `down` does not go on without the user's own files.
  const mistaken = await projectOf(edited({ "charts.orders.after": ["shpo"] }, COMPANY), COMPANY_FILES);
  await expect(down(mistaken, { world })).rejects.toThrow("has 1 error");

  await down(project, { world });
  await expectPolicies(sandbox, ["common", "eks"], { except: /^sns:/ });
  expect(await sandbox.cloud.census("eu-west-1")).toMatchObject({
    "security group": ["sg-0a1b2c3d4e5f60003"],
    vpc: expect.arrayContaining(["vpc-0a1b2c3d4e5f60718"]),
    role: [],
  });
});
