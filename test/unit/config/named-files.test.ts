import { describe, expect, test } from "vitest";
import { compile, compileLeniently } from "../../../src/checks/compile.js";
import { diagnosticsOf, EXAMPLE, edited, projectOf, TALOS } from "../../support/project.js";

const object = (name, value = "x") =>
  `apiVersion: v1\nkind: Secret\nmetadata: { name: ${name} }\nstringData: { a: ${value} }\n`;
const list = (...items) => ({ apiVersion: "v1", kind: "List", items });
const MANIFEST = edited({ "manifests.app.path": "app" });
const TOFU = edited({ "aws.extraTofu": "app" });
const CHART = edited({ "charts.app.chart": "./app" });
const CHART_YAML = { "app/Chart.yaml": "apiVersion: v2\nname: app\nversion: 1.0.0\n" };

const findings = async (...args) => (await diagnosticsOf(...args)).filter(({ rule }) => rule !== "escape/unchecked");

/** The file has one error, which stops `up` and does not stop `down` or `status`. */
async function expectRefused(text, files, rule, message) {
  expect(await findings(text, files)).toMatchObject([
    { severity: "error", rule, message: expect.stringMatching(message), line: expect.any(Number) },
  ]);
  const project = await projectOf(text, files);
  expect(() => compile(project)).toThrow("1 error");
  expect(compileLeniently(project).cluster.name).toBe(project.content.spec.name);
}

describe("an emptied file is refused", () => {
  test.for([
    ["", "file/empty"],
    ["\uFEFF\r\n", "file/empty"],
    ["---\n# Source: app\n--- # next\n...\n", "file/empty"],
    ["null\n", "manifest/objects"],
    [JSON.stringify(list()), "manifest/objects"],
    [JSON.stringify(list(list())), "manifest/objects"],
    ["apiVersion: v1\nkind: List\nitems:\n", "manifest/objects"],
  ])("a manifest with %j, alone or among others", async ([content, rule]) => {
    const files = { "app/b.yaml": content };
    await expectRefused(edited({ "manifests.app.path": "app/b.yaml" }), files, rule, /^app\/b.yaml .*delete/);
    await expectRefused(MANIFEST, files, rule, /^app\/b.yaml .*delete/);
    await expectRefused(MANIFEST, { ...files, "app/a.yaml": object("a") }, rule, /^app\/b.yaml .*delete/);
  });

  test.for(["", '# a\n// b\n/* resource "a" "b" {\n} */\n'])("a .tf file with %j", async (content) => {
    await expectRefused(
      TOFU,
      { "app/a.tf": "/* a */ locals {} /* b */\n", "app/b.tf": content },
      "file/empty",
      /^app\/b.tf .*destroy/,
    );
  });

  test.for([
    ["talos", TALOS],
    ["kubeadm", EXAMPLE],
  ])("a %s patch", async ([key, example]) => {
    await expectRefused(
      edited({ [`${key}.patches`]: [{ file: "p.yaml" }] }, example),
      { "p.yaml": "\n" },
      "file/empty",
      /^p.yaml/,
    );
  });

  test.for([
    {},
    { "app/templates/a.yaml": "", "app/templates/b/c.yaml": "# c\n", "app/templates/_a.tpl": "{{/* a */}}" },
  ])("a chart with nothing to install (%#)", async (files) => {
    await expectRefused(CHART, { ...CHART_YAML, ...files }, "file/empty", /chart .\/app/);
  });
});

test("an empty template beside others, and an empty script, get a warning", async () => {
  const templates = { "app/templates/a.yaml": object("a"), "app/templates/b.yaml": "" };
  const warning = (name) => [
    { severity: "warning", rule: "file/possibly-emptied", message: expect.stringContaining(name) },
  ];
  expect(await findings(CHART, { ...CHART_YAML, ...templates })).toMatchObject(warning("app/templates/b.yaml"));
  const step = edited({ "pools.batch.postBoot": [{ file: "a.sh" }] });
  expect(await findings(step, { "a.sh": "" })).toMatchObject(warning("a.sh"));
});

test.for(["app/charts/sub.tgz", "app/crds/a.yaml"])("a chart may have only %s", async (name) => {
  expect(await findings(CHART, { ...CHART_YAML, [name]: "a: b" })).toEqual([]);
});

describe("a subdirectory", () => {
  const files = { "app/a.yaml": object("a"), "app/a.tf": "locals {}\n" };
  test.for([
    [MANIFEST, "app/sub/deep/b.yaml"],
    [TOFU, "app/sub/b.tf"],
  ])("with files that are skipped gets a warning (%#)", async ([text, name]) => {
    expect(await findings(text, { ...files, [name]: "a" })).toMatchObject([
      { severity: "warning", rule: "file/skipped-directory", message: expect.stringContaining(name) },
    ]);
  });

  test.for([
    ["has other files", MANIFEST, { "app/docs/a.md": "a", "app/.git/b.yaml": "a" }],
    ["is a manifest", edited({ "manifests.sub.path": "./app/sub/" }, MANIFEST), { "app/sub/b.yaml": object("b") }],
    [
      "is a chart",
      edited({ "charts.sub.chart": "app/sub" }, MANIFEST),
      { "app/sub/Chart.yaml": "name: sub", "app/sub/templates/b.yaml": object("b") },
    ],
    [
      "is a module",
      TOFU,
      { "app/m.tf": `module "m" {\n  source = "\${var.cluster_folder}/app/sub"\n}\n`, "app/sub/b.tf": "a" },
    ],
  ])("that %s gets none", async ([, text, more]) => {
    expect(await findings(text, { ...files, ...more })).toEqual([]);
  });
});

test("nested Lists are flattened", async () => {
  const [a, b, c] = ["a", "b", "c"].map((name) => ({ apiVersion: "v1", kind: "ConfigMap", metadata: { name } }));
  const nested = list(a, list({ ...list(b), kind: "ConfigMapList" }, list()), c);
  const { cluster } = compile(await projectOf(MANIFEST, { "app/a.json": JSON.stringify(nested) }));
  expect(cluster.manifests[0].objects).toEqual([a, b, c]);
});

describe.for([
  ["a manifest", MANIFEST, "app/a.yaml", object("a", "pässwörd£")],
  ["a .tf file", TOFU, "app/a.tf", 'locals {\n\n\n  a = "pässwörd£"\n}\n'],
  [
    "a Talos patch",
    edited({ "talos.patches": [{ file: "p.yaml" }] }, TALOS),
    "p.yaml",
    "machine:\n  env:\n\n    A: pässwörd£\n",
  ],
  [
    "a kubeadm patch",
    edited({ "kubeadm.patches": [{ file: "p.yaml" }] }),
    "p.yaml",
    "kind: KubeletConfiguration\n\n\nproviderID: pässwörd£\n",
  ],
])("%s", ([, text, name, content]) => {
  const resolved = async (bytes) => JSON.stringify(compile(await projectOf(text, { [name]: bytes })).cluster);

  test.for([
    ["UTF-8 with a byte-order mark and CRLF", `\uFEFF${content.replaceAll("\n", "\r\n")}`],
    ["UTF-16LE", Buffer.from(`\uFEFF${content}`, "utf16le")],
    ["UTF-16BE", Buffer.from(`\uFEFF${content}`, "utf16le").swap16()],
    ["UTF-16 with no mark", Buffer.from(content, "utf16le")],
  ])("in %s reads like UTF-8", async ([, bytes]) => {
    const clean = await resolved(content);
    expect(clean).toContain("pässwörd£");
    expect(await resolved(bytes)).toEqual(clean);
  });

  test.for([
    ["Windows-1252", Buffer.from(content, "latin1"), 4],
    ["Windows-1252 after a real U+FFFD", Buffer.concat([Buffer.from("# \uFFFD\r"), Buffer.from(content, "latin1")]), 5],
    ["UTF-16 with half a surrogate pair", Buffer.from(content.replace("ä", "\ud83d"), "utf16le"), 4],
    ["UTF-16 that is cut off", Buffer.from(content, "utf16le").subarray(0, 2 * content.indexOf("ä") + 1), 4],
    ["UTF-32", Buffer.from(Uint32Array.from(`\uFEFF${content}`, (one) => one.charCodeAt(0)).buffer), 1],
  ])("in %s is refused with its line", async ([, bytes, line]) => {
    await expectRefused(text, { [name]: bytes }, "file/encoding", new RegExp(`^${name} .* line ${line},`));
  });
});

test("a badly encoded file that is both a script and a patch is refused", async () => {
  const text = edited({ "kubeadm.patches": [{ file: "a" }], "pools.batch.postBoot": [{ file: "a" }] });
  await expectRefused(text, { a: Buffer.from("é\n", "latin1") }, "file/encoding", /line 1/);
});
