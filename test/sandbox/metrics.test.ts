/** `metrics` with the real charts on the sandbox's API server. */
import { X509Certificate } from "node:crypto";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { compile } from "../../src/checks/compile.js";
import { APPROVER_USER } from "../../src/cluster/addons/serving/kubelet-certificates.js";
import { load, plan, status, up } from "../../src/index.js";
import { Charts } from "../../src/tools/charts.js";
import { installedReleases } from "../../src/tools/helm-releases.js";
import { apiOf } from "../support/charts.js";
import { toolchain } from "../support/programs.js";
import { edited, folderWith } from "../support/project.js";
import { sandboxForTest } from "../support/sandbox.js";
import { upstreamCharts } from "../support/upstream.js";

const OWN_COPY = {
  repository: "https://kubernetes-sigs.github.io/metrics-server",
  chart: "metrics-server",
  version: "3.13.1",
  values: { args: ["--kubelet-insecure-tls"] },
};

test("metrics-server keeps its certificate across upgrades, and gives way to the user's own chart", async (context) => {
  const charts = new Charts({ ...process.env, KEELSON_CHART_DIR: upstreamCharts(context) }, toolchain);
  const sandbox = await sandboxForTest();
  const [world, cwd] = [{ ...sandbox.world, charts }, folderWith()];
  const project = (changes) => load(parse(edited({ linkerd: undefined, pools: undefined, ...changes })), { cwd });
  await sandbox.cloud.seed(compile(await project({})).cluster);
  await up(await project({ metrics: true }), { world });
  const api = await apiOf(sandbox);
  const objectOf = async (release, kind) =>
    (await installedReleases(api))
      .find(({ name }) => name === release)
      .contents()
      .objects.find((one) => one.kind === kind);

  const { metadata } = await objectOf("kubelet-csr-approver", "ServiceAccount");
  expect(`system:serviceaccount:${metadata.namespace}:${metadata.name}`).toBe(APPROVER_USER);
  const { values } = compile(await project({ metrics: true })).cluster.releases.find(
    ({ name }) => name === "kubelet-csr-approver",
  );
  expect((await objectOf("kubelet-csr-approver", "Deployment")).spec.template.spec.containers[0].env).toContainEqual({
    name: "PROVIDER_REGEX",
    value: values.providerRegex,
  });

  const { spec } = await objectOf("metrics-server", "APIService");
  const served = async () => (await api.get("/api/v1/namespaces/kube-system/secrets/metrics-server")).data["tls.crt"];
  expect([spec.insecureSkipTLSVerify, spec.caBundle]).toEqual([undefined, await served()]);
  expect(new X509Certificate(atob(spec.caBundle)).checkHost("metrics-server.kube-system.svc")).toBeDefined();

  const larger = { metrics: { values: { replicas: 2 } } };
  await up(await project(larger), { world });
  expect([await served(), (await objectOf("metrics-server", "APIService")).spec.caBundle]).toEqual([
    spec.caBundle,
    spec.caBundle,
  ]);
  expect((await plan(await project(larger), { world })).changes).toEqual([]);
  const { layers, certificates } = await status(await project(larger), { world });
  expect(layers.find(({ id }) => id === "charts").status).toBe("healthy");
  expect(certificates.find(({ name }) => name === "metrics-server").daysLeft).toBeGreaterThan(3600);

  await api.remove("/api/v1/namespaces/kube-system/secrets/metrics-server");
  await up(await project(larger), { world });
  expect(await served()).not.toBe(spec.caBundle);
  expect((await objectOf("metrics-server", "APIService")).spec.caBundle).toBe(await served());

  await up(await project({ "charts.stats": OWN_COPY }), { world });
  const names = (await installedReleases(api)).map(({ name }) => name);
  expect(names.filter((name) => /metrics|kubelet|stats/.test(name))).toEqual(["stats"]);
});
