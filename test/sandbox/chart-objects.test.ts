/** What real Helm does to a release's objects, on the quickest cluster that a sandbox has. */
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { parse } from "yaml";
import { compile } from "../../src/checks/compile.js";
import { load, plan, status, up } from "../../src/index.js";
import { TalosSandbox } from "../../src/sandbox/talos/sandbox.js";
import { TalosTarget } from "../../src/targets/talos/target.js";
import { standInCharts } from "../support/charts.js";
import { afterFile } from "../support/clean-up.js";
import { edited, folderWith, TALOS } from "../support/project.js";

const CLAIM = `{{ if .Values.persist }}
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: {{ .Release.Name }}
  annotations: {{ .Values.annotations | toJson }}
spec: { accessModes: [ReadWriteOnce], resources: { requests: { storage: 1Gi } } }
{{ end }}`;
const list = (text) => `apiVersion: v1
kind: List
items:
  - { apiVersion: v1, kind: ConfigMap, metadata: { name: "{{ .Release.Name }}" }, data: { text: ${text} } }`;
const SMALL = { linkerd: undefined, cilium: undefined, "controlPlane.count": 1, "pools.workers.count": 1 };

const cwd = folderWith({
  "db/Chart.yaml": "{ apiVersion: v2, name: db, version: 1.0.0 }",
  "db/values.yaml": "{ persist: true, annotations: {} }",
  "db/templates/claim.yaml": CLAIM,
  "db/templates/list.yaml": list("first"),
});
const db = (values = {}) => ({ chart: "./db", namespace: "default", values });
const KEPT = db({ annotations: { "helm.sh/resource-policy": "keep" } });
const file = (charts = { one: db(), kept: KEPT }) => load(parse(edited({ ...SMALL, charts }, TALOS)), { cwd });
let options;
let api;

beforeAll(async () => {
  process.env.KEELSON_CHART_DIR = standInCharts();
  const sandbox = await TalosSandbox.create({ noGuests: "Not wanted" });
  afterFile(() => sandbox.close());
  options = { world: sandbox.world };
  const project = await file();
  await up(project, options);
  api = await TalosTarget.with(project, compile(project).cluster, options, ({ session, context }) =>
    session.open().then(() => context.readyApi()),
  );
});

const lossesOf = async (charts) =>
  (await plan(await file(charts), options)).changes.flatMap(({ loses }) => loses ?? []);

test("a chart with a List needs nothing a second time", async () => {
  expect(await plan(await file(), options)).toMatchObject({ changed: false });
});

test("renaming a chart, or a value that drops its claim, is a loss, unless Helm keeps the claim", async () => {
  const loss = ["the PersistentVolumeClaim one with the data of that claim"];
  expect(await lossesOf({ two: db(), kept: KEPT })).toEqual(loss);
  expect(await lossesOf({ one: db({ persist: false }), kept: KEPT })).toEqual(loss);
  expect(await lossesOf({ one: db({ other: 1 }) })).toEqual([]);
  await expect(up(await file({ kept: KEPT }), options)).rejects.toMatchObject({ code: "data-loss" });
  expect(
    (await api.get("/api/v1/namespaces/default/persistentvolumeclaims/one")).metadata.deletionTimestamp,
  ).toBeUndefined();
});

test("a chart that is edited while the question waits is installed as it was shown", async () => {
  const edit = (text) => writeFileSync(join(cwd, "db/templates/list.yaml"), list(text)) ?? true;
  edit("shown");
  await up(await file(), { ...options, confirm: () => edit("unshown") });
  edit("shown");
  expect((await api.get("/api/v1/namespaces/default/configmaps/one")).data.text).toBe("shown");
});

test("`status` names a deleted workload, and a release that could be installed and is not", async () => {
  const chartsLayer = async (project) => (await status(project, options)).layers.find(({ id }) => id === "charts");
  expect(await chartsLayer(await file())).toMatchObject({ status: "healthy" });
  expect(await chartsLayer(await file({ one: db(), kept: KEPT, more: db() }))).toMatchObject({
    status: "unhealthy",
    detail: "more is not installed",
  });
  await api.remove("/apis/apps/v1/namespaces/kube-system/deployments/cilium");
  expect(await chartsLayer(await file())).toMatchObject({
    status: "unhealthy",
    detail: "cilium: Deployment cilium is gone",
  });
  await up(await file(), options);
});
