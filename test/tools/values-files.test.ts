/** Keelson must give a chart the values that Helm itself would read from the same files. */
import { expect, test } from "vitest";
import { compile } from "../../src/checks/compile.js";
import { printYaml } from "../../src/format/yaml.js";
import { run } from "../support/programs.js";
import { edited, folderWith, projectOf } from "../support/project.js";

const CHART = {
  "app/Chart.yaml": "{ apiVersion: v2, name: app, version: 1.0.0 }",
  "app/values.yaml": "kept: 1\ndefaults: { a: 1, b: 2 }",
  "app/templates/all.yaml": "kind: Values\nvalues: {{ toJson .Values }}",
};
const SCALARS = `y n Y N yes No OFF yEs oN TRUE tRUE ~ Null nULL 1_000 0b11 0x1F 0X1f -0x1f 0o17 017 -017 +1 -0 1:30
  2020-01-01 2001-12-14t21:59:43Z 1e3 12e45678 .5 1. 1_0.5 _1 1.2.3 . e1 0x 0b2 1000000 0x1ffffffffffffffff = 100m`;
const TEXT = "name: Größe\nlines: |\n  one\n  two\n";

async function valuesSeenBy(files) {
  const flags = Object.keys(files).map((name) => `--values=${name}`);
  const { stdout } = await run("helm", ["template", "app", ...flags], { cwd: folderWith({ ...CHART, ...files }) });
  return JSON.parse(/^values: (.*)/m.exec(stdout)[1]);
}

test.for([
  [
    "scalars",
    [
      SCALARS.split(/\s+/)
        .map((one, index) => `key${index}: ${one}`)
        .join("\n"),
    ],
  ],
  ["keys", ['{ y: 1, no: 2, 010: 3, 1.5: 4, "on": 5, 0x10: 6, __proto__: { a: 1 }, a.b: 7 }']],
  ["tags and quotes", ['a: !!str 1\nb: !!str yes\nc: "no"\nd: !!int "3"\ne: \'010\'']],
  [
    "anchors",
    ['a: &a { x: 1, w: 1 }\nb: &b { x: 2, z: 2 }\nc: { x: 3, <<: *a }\nd: { <<: [*a, *b], w: 3 }\ne: { "<<": *a }'],
  ],
  ["mappings and lists", ["a: { b: 1, c: [1, 2], d: { e: 1 } }", "a: { c: [3], d: {}, f: 1 }", "a: { b: { g: 1 } }"]],
  ["nulls", ["defaults: { a: 5 }\nx: { y1: 1 }\nkept:", "defaults: { a: null }\nx:"]],
  ["a mapping after a null", ["defaults: { c: 1 }", "defaults: null", "defaults: { d: 1 }"]],
  ["empty files", ["a: 1", "", "# Nothing yet\n", "---\n", "null"]],
  ["documents", ["---\na: { b: 1 }\n--- # More\na: { c: 1 }\n---\n"]],
  ["JSON", ['{\n\t"a": [1, "no", null],\n\t"b": "\\u00e9"\n}']],
  ["a byte-order mark and CRLF", [`\ufeff${TEXT.replaceAll("\n", "\r\n")}`]],
])("%s", async ([, texts]) => {
  const files = Object.fromEntries(texts.map((text, index) => [`${index}.yaml`, text]));
  const values = { a: { last: true } };
  const text = edited({ "charts.app": { chart: "./app", valuesFiles: Object.keys(files), values } });
  const { cluster } = compile(await projectOf(text, { ...CHART, ...files }));
  const merged = printYaml(cluster.releases.at(-1).values);
  expect(await valuesSeenBy({ merged })).toEqual(await valuesSeenBy({ ...files, last: printYaml(values) }));
});

test("UTF-16 has the values of its text", async () => {
  const text = edited({ "charts.app": { chart: "./app", valuesFiles: ["a.yaml"] } });
  const { cluster } = compile(await projectOf(text, { ...CHART, "a.yaml": Buffer.from(`\ufeff${TEXT}`, "utf16le") }));
  expect(cluster.releases.at(-1).values).toEqual({ name: "Größe", lines: "one\ntwo\n" });
});
