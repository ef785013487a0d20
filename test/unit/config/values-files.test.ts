import { basename } from "node:path";
import { expect, test } from "vitest";
import { compile, compileLeniently } from "../../../src/checks/compile.js";
import { diagnosticsOf, edited, projectOf } from "../../support/project.js";

const APP = { repository: "https://charts.example.com", chart: "app", version: "1.2.3" };
const fileWith = (chart) => edited({ storage: true, "charts.app": { ...APP, ...chart } });
const placesOf = async (files, chart = {}) =>
  (await diagnosticsOf(fileWith({ valuesFiles: Object.keys(files), ...chart }), files)).map(
    ({ rule, file, line, path, field }) => [rule, `${basename(file)}:${line}`, path, field].join(" ").trim(),
  );
const FIRST = "charts.app.valuesFiles[0]";

test.for([
  ["a: 1\nb: [\n", `file/syntax a.yaml:3 ${FIRST}`],
  ["a: 1\n---\n- b\n", `file/syntax a.yaml:3 ${FIRST}`],
  ["a: &a 1\n---\nb: *a\n", `file/syntax a.yaml:3 ${FIRST}`],
  ["a: 1\n...\nb: 2\n", `file/syntax a.yaml:3 ${FIRST}`],
  ["a:\n  b: 1\n  b: 2\n", `file/duplicate-key a.yaml:3 ${FIRST} a.b`],
  ["a: 1\n---\nimage:\n  tag: 1.10\n", `schema/value a.yaml:4 ${FIRST} image.tag`],
  ["a: .inf\n", `schema/value a.yaml:1 ${FIRST} a`],
  ["\nids: [1e3]\n", `values/number-spelling a.yaml:2 ${FIRST} ids[0]`],
])("%j is reported in its own file", async ([text, place]) => {
  expect(await placesOf({ "a.yaml": text })).toEqual([place]);
});

test("a rule about a value points at the source that the value comes from", async () => {
  const wrong = "# A comment\npersistence:\n  enabled: true\n  storageClass: absent\n";
  const [inFile] = await placesOf({ "a.yaml": wrong, "b.yaml": "persistence: { size: 1Gi }" });
  expect(inFile).toMatch(/ a\.yaml:4 charts\.app\.valuesFiles\[0\] persistence\.storageClass$/);
  const [later] = await placesOf({ "a.yaml": wrong, "b.yaml": "a: 1\n---\npersistence: { storageClass: other }" });
  expect(later).toContain(" b.yaml:3 charts.app.valuesFiles[1] ");
  const [inline] = await placesOf({ "a.yaml": wrong }, { values: { persistence: { storageClass: "other" } } });
  expect(inline).toMatch(/ cluster\.yaml:\d+ charts\.app\.values\.persistence\.storageClass$/);
});

test("secret values and outputs replace what a file sets", async () => {
  const chart = { secretValues: { password: { env: "A" } }, outputValues: { vpc: "vpc_id" } };
  expect(await placesOf({ "a.yaml": "password: change-me\nvpc: none" }, chart)).toEqual([]);
});

test("a file that has gone stops `up`, but not the commands that inspect or remove the cluster", async () => {
  const chart = { valuesFiles: ["gone.yaml"], values: { persistence: { enabled: true, storageClass: "absent" } } };
  const project = await projectOf(fileWith(chart));
  expect(() => compile(project)).toThrow("1 error");
  const { cluster, diagnostics } = compileLeniently(project);
  expect(diagnostics.filter(({ path }) => path.startsWith("charts"))).toMatchObject([
    { rule: "file/reference", path: FIRST },
  ]);
  expect(cluster.releases.at(-1).name).toBe("app");
});
