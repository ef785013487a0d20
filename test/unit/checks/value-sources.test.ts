import { expect, test } from "vitest";
import { compile } from "../../../src/checks/compile.js";
import { fromOutput, outputsIn, withOutputs } from "../../../src/cluster/addons/output-values.js";
import { upstreamRelease } from "../../../src/cluster/addons/serving/addon.js";
import { exampleOutputs } from "../../../src/cluster/outputs.js";
import { renderAddons } from "../../../src/render/addons.js";
import { outputs } from "../../../src/render/aws/outputs.js";
import {
  COMPANY,
  COMPANY_FILES,
  diagnosticsOf,
  EXAMPLE,
  edited,
  projectOf,
  TALOS,
  WAVELENGTH,
} from "../../support/project.js";

const APP = { repository: "https://charts.example.com", chart: "app", version: "1.2.3" };
const FILES = {
  "own.tf": '# output "retired" {}\noutput "queue_url" {\n  value = "a"\n}\noutput bare { value = 1 }\n',
};
const fileWith = (chart, more = {}) =>
  edited({ ignore: ["escape/unchecked"], "aws.extraTofu": "own.tf", "charts.app": { ...APP, ...chart }, ...more });
const faultsOf = async (...args) =>
  (await diagnosticsOf(fileWith(...args), FILES)).map(({ rule, message, hint }) => `${rule}: ${message}. ${hint}`);

test("Keelson's outputs, the keys within them, and the outputs of extraTofu are accepted", async () => {
  const outputValues = {
    vpc: "vpc_id",
    "subnets[0]": "private_subnet_ids.eu-north-1a",
    "subnets[2]": "queue_url.any[3]",
    all: "role_arns",
    "a\\.b": "bare",
  };
  const chart = { outputValues, secretValues: { "subnets[1]": { env: "A" } }, values: { vpc: "" } };
  expect(await faultsOf(chart)).toEqual([]);
});

test.for([
  [{ outputValues: { a: "vpcId" } }, 'There is no output "vpcId". Did you mean vpc_id?'],
  [{ outputValues: { a: "local.vpc_id" } }, 'There is no output "local". Did you mean vpc_id?'],
  [{ outputValues: { a: "queue-url" } }, "Did you mean queue_url?"],
  [{ outputValues: { a: "retired" } }, "queue_url and bare. Declare another"],
  [{ outputValues: { a: "constructor" } }, 'There is no output "constructor"'],
  [{ outputValues: { a: "role_arns.workers" } }, 'has no key "workers". Did you mean role_arns.worker?'],
  [{ outputValues: { a: "private_subnet_ids[0]" } }, "has no item 0. Its keys are eu-north-1a"],
  [{ outputValues: { a: "vpc_id.id" } }, "Write only vpc_id."],
  [{ outputValues: { "a.b": "vpc_id" }, values: { a: { b: 1 } } }, "`values` also sets a.b"],
  [{ outputValues: { "a.b": "vpc_id" }, values: { a: "text" } }, "`values` also sets a.b"],
  [{ outputValues: { a: "role_arns" }, secretValues: { "a.b": { env: "A" } } }, "`secretValues` also sets a.b"],
  [{ outputValues: { a: "vpc_id" }, secretValues: { a: { env: "A" } } }, "`secretValues` also sets a"],
  [{ outputValues: { a: "role_arns", "a.b": "vpc_id" } }, "a.b lies within another output value"],
  [{ outputValues: { "a[1]": "vpc_id" } }, "a[1] leaves a gap in its list"],
])("%j is refused", async ([chart, words]) => {
  const faults = await faultsOf(chart);
  expect(faults).toEqual([expect.stringContaining(words)]);
  expect(faults[0]).toMatch(/^chart\/output-value: /);
});

test("Talos has no outputs", async () => {
  const found = await diagnosticsOf(edited({ "charts.app": { ...APP, outputValues: { a: "vpc_id" } } }, TALOS));
  expect(found).toMatchObject([{ rule: "schema/other-distribution", path: "charts.app.outputValues" }]);
});

test("no rule judges the placeholder of an output whose form is unknown", async () => {
  const values = { persistence: { enabled: true } };
  const written = { values: { persistence: { enabled: true, storageClass: "absent" } } };
  expect(await faultsOf(written, { storage: true })).toHaveLength(1);
  expect(await faultsOf({ values, outputValues: { "persistence.storageClass": "bare" } }, { storage: true })).toEqual(
    [],
  );
});

test("render says which outputs go where", async () => {
  const chart = { outputValues: { "aws.vpc": "vpc_id", role: "role_arns.worker" } };
  const { cluster } = compile(await projectOf(fileWith(chart), FILES));
  expect(renderAddons(cluster).get("addons/app/values.yaml")).toMatch(
    /outputs:\n# {3}aws\.vpc: vpc_id\n# {3}role: role_arns\.worker\naws:\n {2}vpc: vpc-0{17}\nrole: "arn:aws:iam::0{12}:role\//,
  );
});

test.for([
  ["kubeadm", edited({ edges: { front: { zone: "eu-north-1a", ports: [443] } }, loadBalancers: true }, EXAMPLE)],
  ["EKS beside Wavelength", WAVELENGTH],
  ["EKS in a given VPC", COMPANY],
])("the examples of %s have the names and keys of the rendered outputs", async ([, text]) => {
  const { cluster } = compile(await projectOf(text, COMPANY_FILES));
  const keysOf = (all) =>
    Object.fromEntries(
      Object.entries(all).map(([name, value]) => [name, value.constructor === Object && Object.keys(value)]),
    );
  expect(keysOf(exampleOutputs(cluster))).toEqual(keysOf(outputs(cluster)[0].body));
});

test("an add-on takes outputs in lists and within text, except where the user has set the value", () => {
  const own = { a: { vpc: fromOutput("vpc_id") }, args: [`--x=${fromOutput("m", "k")},${fromOutput("vpc_id")}`] };
  const read = (output) => `<${output.join(".")}$&>`;
  expect(withOutputs(own, { outputs: outputsIn(own) }, read)).toEqual({
    a: { vpc: "<vpc_id$&>" },
    args: ["--x=<m.k$&>,<vpc_id$&>"],
  });
  const keysWith = (values) =>
    upstreamRelease({}, APP, { values }, { name: "app", values: own }).outputs.map(({ key }) => key);
  expect(keysWith({ a: { other: fromOutput("vpc_id") } })).toEqual(["a.vpc", "args[0]", "args[0]"]);
  expect(keysWith({ a: { vpc: "mine" }, args: [] })).toEqual([]);
});
