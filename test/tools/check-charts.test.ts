/** `check --charts` with the real Helm and local charts. */
import { readdirSync } from "node:fs";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { parse } from "yaml";
import { check, load } from "../../src/index.js";
import { standInCharts } from "../support/charts.js";
import { yamlOf } from "../support/contents.js";
import { object, widget, widgets } from "../support/operators.js";
import { apartFromPlaceholder, edited, folderWith } from "../support/project.js";

beforeEach(() => vi.stubEnv("KEELSON_CHART_DIR", standInCharts()));
afterEach(() => vi.unstubAllEnvs());

/** Each chart is its one template, or its files together with `entry`, which is merged into its entry of `charts`. */
async function checked(charts, changes = {}, others = {}) {
  const files = { ...others };
  for (const [name, chart] of Object.entries(charts)) {
    const { entry, ...own } = typeof chart === "string" ? { "templates/all.yaml": chart } : chart;
    files[`${name}/Chart.yaml`] = `{ apiVersion: v2, name: ${name}, version: 1.0.0 }`;
    for (const [file, text] of Object.entries(own)) files[`${name}/${file}`] = text;
    changes[`charts.${name}`] = { chart: `./${name}`, ...entry };
  }
  const cwd = folderWith(files);
  const { ok, diagnostics } = await check(await load(parse(edited(changes)), { cwd }), { charts: true });
  expect(readdirSync(cwd).sort()).toEqual(Object.keys({ ...charts, ...others }).sort());
  const found = apartFromPlaceholder(diagnostics);
  return { ok, found, summary: found.map(({ severity, rule, path }) => `${severity} ${rule} ${path}`) };
}

const WIDGET = yamlOf([widget("acme", "one")]);
const WIDGETS = yamlOf([widgets("acme")]);
const STRAY = yamlOf([object("v1", "ConfigMap", "stray", {}, { namespace: "nowhere" })]);
const hook = (event) => yamlOf([widget("acme", event, { annotations: { "helm.sh/hook": event } })]);

test("a chart's objects are held to the rules, with its CRDs and with the hooks that `up` runs", async () => {
  expect((await checked({ app: WIDGET })).summary).toEqual(["warning kind/not-served charts.app"]);
  expect((await checked({ app: hook("post-install") })).summary).toEqual(["warning kind/not-served charts.app"]);
  expect((await checked({ app: `${hook("test")}---\n${hook("pre-delete")}` })).summary).toEqual([]);
  const crds = { "crds/all.yaml": `${yamlOf([widgets("first")])}---\n${WIDGETS}` };
  expect((await checked({ app: { ...crds, "templates/all.yaml": WIDGET } })).summary).toEqual([]);
  const [{ message }] = (await checked({ app: `${WIDGETS}---\n${WIDGET}` })).found;
  expect(message).toMatch(/only in the same release/);
});

test("a chart is told the cluster's version, and the kinds that are served by its turn", async () => {
  const asking = (question) => `{{ if ${question} }}\n${STRAY}{{ end }}`;
  const has = (kind) => asking(`.Capabilities.APIVersions.Has "${kind}"`);
  const { found } = await checked({
    a: has("acme.example.com/v1/Widget"),
    b: WIDGETS,
    c: has("acme.example.com/v1/Widget").replace("stray", "later"),
    d: has("policy/v1/PodDisruptionBudget").replace("stray", "built-in"),
    e: has("cilium.io/v2").replace("stray", "cilium"),
    f: asking('eq .Capabilities.KubeVersion.Version "v1.34.3"').replace("stray", "version"),
    // Helm claims this version, which Kubernetes has removed.
    g: `{{ if .Capabilities.APIVersions.Has "policy/v1beta1" }}\n${yamlOf([object("policy/v1beta1", "PodSecurityPolicy", "old")])}{{ end }}`,
  });
  expect(found.map(({ path }) => path)).toEqual(["charts.c", "charts.d", "charts.e", "charts.f"]);
});

test("a file mode is octal, and a repeated key is accepted, as in Helm", async () => {
  const pod = `
apiVersion: v1
kind: Pod
metadata: { name: one, name: one }
spec:
  containers: [{ name: main, image: "app:1" }]
  volumes: [{ name: key, secret: { secretName: key, defaultMode: 0644 } }]
`;
  expect((await checked({ a: pod, b: pod })).summary).toEqual(["error object/second-owner charts.b"]);
});

test("a chart that refuses its values, or cannot be had, is an error at its release", async () => {
  const gone = { repository: "https://charts.test", chart: "gone", version: "1.0.0" };
  const needy = '# {{ required "Give a host" .Values.host }}';
  const { ok, found, summary } = await checked({ app: needy }, { "charts.gone": gone });
  expect([ok, summary.sort()]).toEqual([
    false,
    ["error chart/render charts.app", "error chart/unavailable charts.gone"],
  ]);
  expect(found.find(({ rule }) => rule === "chart/render").message).toMatch(/Give a host/);
  expect((await checked({ app: { "templates/all.yaml": needy, entry: { values: { host: "a" } } } })).summary).toEqual(
    [],
  );
});

test("a secret value gets a placeholder, and a real one appears nowhere", async () => {
  const entry = { secretValues: { password: { env: "CHECKED_PASSWORD" } } };
  const chart = (text) => ({ "templates/all.yaml": text, entry });
  expect((await checked({ app: chart('# {{ required "Give it" .Values.password }}') })).summary).toEqual([]);
  const picky = chart('{{ fail (printf "%s is weak" .Values.password) }}');
  expect((await checked({ app: picky })).summary).toEqual(["warning chart/render charts.app"]);

  vi.stubEnv("CHECKED_PASSWORD", "correct-horse");
  const { found, summary } = await checked({ a: picky, b: chart(STRAY.replace("nowhere", "{{ .Values.password }}")) });
  expect(summary).toEqual(["error chart/render charts.a", "warning namespace/missing charts.b"]);
  expect(JSON.stringify(found)).not.toContain("correct-horse");
});

test("a chart that looks objects up gets only warnings, except from its schema", async () => {
  const lookup = '(lookup "v1" "Secret" "default" "key")';
  const role = yamlOf([object("rbac.authorization.k8s.io/v1", "ClusterRole", "shared")]);
  const { summary, found } = await checked({
    a: role,
    b: `{{ if not ${lookup} }}\n${role}{{ end }}`,
    c: `# {{ ${lookup}.data.key | b64dec }}`,
    d: { "templates/all.yaml": `# {{ ${lookup} }}`, "values.schema.json": '{ "required": ["host"] }' },
  });
  expect(summary.sort()).toEqual([
    "error chart/render charts.d",
    "warning chart/render charts.c",
    "warning object/second-owner charts.b",
  ]);
  expect(found.find(({ object }) => object).hint).toMatch(/^Keep the object in only one of the two\. The chart looks/);
});

test("a refusal that the placeholder of a secret value may have caused is a warning", async () => {
  const entry = { secretValues: { token: { env: "CHECKED_TOKEN" } } };
  const chart = (text) => ({ "templates/all.yaml": text, entry });
  const charts = {
    a: chart('{{ if ne (len .Values.token) 19 }}{{ fail "Give 19 characters" }}{{ end }}'),
    b: chart("# {{ (fromJson .Values.token).auth.user }}"),
    c: chart('# {{ required "Give a host" .Values.host }}'),
  };
  const certain = "error chart/render charts.c";
  expect((await checked(charts)).summary).toEqual([
    "warning chart/render charts.a",
    "warning chart/render charts.b",
    certain,
  ]);
  vi.stubEnv("CHECKED_TOKEN", '{"auth":{"user":1}}');
  expect((await checked(charts)).summary).toEqual([certain]);
});

test("what a chart parses out of a placeholder gives no error, and the real value is judged", async () => {
  const chart = (text) => ({
    "templates/all.yaml": text,
    entry: { secretValues: { given: { env: "CHECKED_GIVEN" } } },
  });
  const service = yamlOf([object("v1", "Service", "one", { spec: { ports: [{ port: "PORT" }] } })]);
  const charts = {
    a: chart(service.replace("PORT", "{{ .Values.given | int }}")),
    b: chart('# {{ required "Give a user" (fromJson .Values.given).user }}'),
    c: chart("{ apiVersion: v1, kind: ConfigMap, metadata: { name: one }, data: { a: {{ .Values.given | b64dec }} } }"),
  };
  const severities = async (some) =>
    (await checked(some)).found.map(({ severity, path }) => `${severity} ${path}`).sort();
  expect(await severities(charts)).toEqual(["a", "b", "c"].map((name) => `warning charts.${name}`));
  vi.stubEnv("CHECKED_GIVEN", "70000");
  expect(await severities({ a: charts.a })).toEqual(["error charts.a"]);
  vi.stubEnv("CHECKED_GIVEN", "443");
  expect(await severities({ a: charts.a })).toEqual([]);
});

test("a long secret value is not shown in part", async () => {
  const service = object("v1", "Service", "one", { spec: { type: "SECRET", ports: [{ port: 80 }] } });
  const template = yamlOf([service]).replace("SECRET", "{{ .Values.password }}");
  const entry = { secretValues: { password: { env: "CHECKED_PASSWORD" } } };
  vi.stubEnv("CHECKED_PASSWORD", `${"correct horse battery staple ".repeat(3)}end`);
  const { ok, found } = await checked({ app: { "templates/all.yaml": template, entry } });
  expect(ok).toBe(false);
  expect(JSON.stringify(found)).not.toContain("horse");
});

test("a chart that insists on a kind gets a warning whatever its words, unless it fails with the kind too", async () => {
  const insist = '{{ if not (.Capabilities.APIVersions.Has "acme.example.com/v1") }}{{ fail "Get Acme" }}{{ end }}';
  const { summary } = await checked({
    a: insist,
    b: `${insist}{{ fail "Never" }}`,
    c: WIDGETS,
    d: insist,
    e: '# {{ (get (dict "}" (lookup `v1` `Secret` `default` `key`)) "}").data.key }}',
  });
  expect(summary).toEqual([
    "warning chart/render charts.a",
    "error chart/render charts.b",
    "warning chart/render charts.e",
  ]);
});

test("an object without an identity is an error, unless `up` leaves it out or the server names it", async () => {
  const { summary } = await checked({
    a: "{ kind: ConfigMap, metadata: { name: one } }",
    b: "{ apiVersion: v1, kind: ConfigMap, metadata: { name: 123 } }",
    c: "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {{ .Values.name }}",
    d: "{ apiVersion: v1, kind: ConfigMap, metadata: { generateName: one- } }",
    e: "{ apiVersion: v1, kind: ConfigMap, metadata: { annotations: { helm.sh/hook: pre-delete } } }",
    f: '{ apiVersion: v1, kind: ConfigMap, metadata: { name: "123", namespace: null } }',
  });
  expect(summary).toEqual(["a", "b", "c"].map((name) => `error chart/render charts.${name}`));
});

test("a chart gets a placeholder of a type that it accepts for each output, and its other refusals stand", async () => {
  const properties = {
    vpc: { type: "string", pattern: "^vpc-[0-9a-f]{17}$" },
    port: { type: "integer" },
    hosts: { type: "array" },
    url: { oneOf: [{ type: "string", pattern: "^https:" }, { type: "null" }] },
    size: { type: "integer" },
  };
  const app = {
    "values.schema.json": JSON.stringify({ properties, required: ["vpc", "port"] }),
    "templates/all.yaml": `
apiVersion: v1
kind: Service
metadata: { name: app, annotations: { hosts: "{{ range .Values.hosts }}{{ . }}{{ end }}" } }
spec: { selector: { app: app }, ports: [{ port: {{ .Values.port }} }] }
---
apiVersion: v1
kind: Service
metadata: { name: converted }
spec: { selector: { app: app }, ports: [{ port: {{ .Values.other | int }} }] }`,
  };
  const outputValues = { vpc: "vpc_id", port: "db.port", other: "db.port", hosts: "db.hosts", url: "db.url" };
  const checkedWith = (values) =>
    checked(
      { app: { ...app, entry: { outputValues, values } } },
      { "aws.extraTofu": "db.tf", ignore: ["escape/unchecked"] },
      { "db.tf": 'output "db" {}' },
    );
  expect((await checkedWith({})).found).toEqual([]);
  const { found, ok } = await checkedWith({ size: "large" });
  expect([ok, found[0].message.match(/- at '.*?'/g)]).toEqual([false, ["- at '/size'"]]);
});
