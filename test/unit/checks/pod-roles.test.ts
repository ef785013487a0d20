import { describe, expect, test } from "vitest";
import { FailedLookup } from "../../../src/checks/account-facts.js";
import { compile } from "../../../src/checks/compile.js";
import { roleTrustRule, trustStatement } from "../../../src/checks/role-trust.js";
import { EXISTING_ROLE, ORDERS, podOf, STATEMENTS, shopWith } from "../../support/pod-roles.js";
import { diagnosticsOf, EXAMPLE, edited, lineOf, projectOf, TALOS, WAVELENGTH } from "../../support/project.js";

const FILES = { "shop.yaml": shopWith(podOf("first", "orders")) };
const fileWith = (changes, text = EXAMPLE) => edited({ manifests: { shop: { path: "shop.yaml" } }, ...changes }, text);
const role = (more) => ({ podRoles: { orders: { ...ORDERS, ...more } } });
const statement = (more) => role({ statements: [{ Action: "s3:GetObject", Resource: "*", ...more }] });
const system = (serviceAccount) => role({ namespace: "kube-system", serviceAccount });
const FIRST = "podRoles.orders.statements[0]";

async function found(changes, text) {
  const all = await diagnosticsOf(fileWith(changes, text), FILES);
  return all
    .filter(({ path }) => /podRoles/.test(path))
    .map((one) => `${one.rule} ${one.path}: ${one.message}. ${one.hint}`);
}

test.for([
  ["statements", role({ statements: STATEMENTS })],
  ["an existing role", role({ role: EXISTING_ROLE })],
  ["no permissions yet", role({})],
  ["a partition that is left open", statement({ Resource: "arn:*:s3:::a" })],
  ["an ARN that IAM completes", statement({ Resource: "arn:aws:sqs:*" })],
  ["the pods' own parameters", statement({ Action: "ssm:Get*", Resource: "arn:aws:ssm:*:*:parameter/shop/*" })],
])("%s is accepted on both distributions", async ([, changes]) => {
  expect([await found(changes, EXAMPLE), await found(changes, WAVELENGTH)]).toEqual([[], []]);
});

const buckets = (count) => Array.from({ length: count }, (_, index) => `arn:aws:s3:::${"b".repeat(40)}-${index}`);

test.for([
  [
    `schema/unknown-key ${FIRST}.action`,
    /Did you mean Action/,
    role({ statements: [{ action: "*", Resource: "arn:aws:s3:::a" }] }),
  ],
  [`schema/unknown-key ${FIRST}.Principal`, /Remove the key/, statement({ Principal: "*" })],
  [`schema/value ${FIRST}.Effect`, /Allow or Deny/, statement({ Effect: "Permit" })],
  [`schema/value ${FIRST}.Action`, /a colon/, statement({ Action: "GetObject" })],
  [`schema/value ${FIRST}.Action[0]`, /a colon/, statement({ Action: ["s3 GetObject"] })],
  [`schema/value ${FIRST}.Resource`, /Write an ARN/, statement({ Resource: "my-bucket" })],
  [`schema/value ${FIRST}.Sid`, /letters and digits/, statement({ Sid: "read orders" })],
  [
    `schema/value ${FIRST}.Condition.StringEqual`,
    /mean StringEquals/,
    statement({ Condition: { StringEqual: { "s3:prefix": "a" } } }),
  ],
  [
    `schema/value ${FIRST}.Condition.Bool.SecureTransport`,
    /prefix/,
    statement({ Condition: { Bool: { SecureTransport: true } } }),
  ],
  [`schema/value ${FIRST}`, /such as `- \{ Action/, role({ statements: ["s3:GetObject"] })],
  [`iam/statement ${FIRST}`, /has no Action/, statement({ Action: undefined })],
  [`iam/statement ${FIRST}.NotResource`, /both Resource and NotResource/, statement({ NotResource: "*" })],
  [`iam/statement ${FIRST}.Action`, /is empty/, statement({ Action: [] })],
  [`iam/statement ${FIRST}.Resource[1]`, /arn:aws:/, statement({ Resource: ["*", "arn:aws-cn:s3:::a"] })],
  [`iam/statement ${FIRST}.Resource`, /six fields/, statement({ Resource: "arn:aws:s3::orders/*" })],
  [`iam/statement ${FIRST}.Resource`, /six fields/, statement({ Resource: `arn:aws:s3::a/\${aws:userid}` })],
  [`iam/statement ${FIRST}`, /character "€"/, statement({ Resource: "arn:aws:s3:::a/€" })],
  ["iam/statement podRoles.orders.statements", /takes 10240/, statement({ Resource: buckets(180) })],
  [
    "iam/statement podRoles.orders.statements[1].Sid",
    /OnlyOverTls/,
    role({ statements: [STATEMENTS[1], STATEMENTS[1]] }),
  ],
  [`iam/reads-keys ${FIRST}`, /own parameters/, statement({ Action: "ssm:Get*" })],
  [
    "iam/reads-keys podRoles.orders.policies[0]",
    /these pods/,
    role({ policies: ["arn:aws:iam::aws:policy/ReadOnlyAccess"] }),
  ],
  ["iam/policy podRoles.orders.policies[0]", /partition/, role({ policies: ["arn:aws-cn:iam::aws:policy/A"] })],
  ["schema/value podRoles.orders.role", /role\/<name>/, role({ role: "billing" })],
  ["iam/existing-role podRoles.orders.statements", /Remove/, role({ role: EXISTING_ROLE, statements: STATEMENTS })],
  ["iam/existing-role podRoles.orders.role", /partition/, role({ role: EXISTING_ROLE.replace("aws", "aws-cn") })],
  [
    "iam/existing-role podRoles.orders.role",
    /service-linked/,
    role({ role: EXISTING_ROLE.replace("teams", "aws-service-role") }),
  ],
  ["eks/pod-role podRoles.b.serviceAccount", /role podRoles.a/, { podRoles: { a: ORDERS, b: ORDERS } }],
  ["eks/pod-role podRoles.orders", /in both/, { ...role({}), "eks.podRoles.orders": ORDERS }, WAVELENGTH],
  [
    "eks/pod-role podRoles.orders.serviceAccount",
    /role eks.podRoles.a/,
    { ...role({}), "eks.podRoles.a": ORDERS },
    WAVELENGTH,
  ],
  ["eks/pod-role podRoles.orders.serviceAccount", /of Cilium/, system("cilium")],
  ["eks/pod-role podRoles.orders.serviceAccount", /of Cilium/, system("cilium-operator"), WAVELENGTH],
  [
    "eks/pod-role podRoles.orders.serviceAccount",
    /of aws-load/,
    { ...system("aws-load-balancer-controller"), loadBalancers: true },
  ],
  ["eks/unused-pod-role podRoles.orders.serviceAccount", /Did you mean orders/, role({ serviceAccount: "order" })],
  ["schema/other-distribution podRoles", /for AWS/, role({}), TALOS],
])("%s: %s", async ([start, words, changes, text]) => {
  const all = await found(changes, text);
  expect(all.map((one) => one.slice(0, one.indexOf(": ")))).toEqual([start]);
  expect(all[0]).toMatch(words);
});

test("a mistake in a statement has its own line", async () => {
  const text = fileWith(statement({ Action: ["s3:GetObject", "PutObject"] }));
  expect(await diagnosticsOf(text, FILES)).toMatchObject([{ line: lineOf(text, "- PutObject") }]);
});

test("a condition's values stay as they were typed", async () => {
  const text = `${EXAMPLE}podRoles:\n  a:\n    namespace: a\n    serviceAccount: a\n    statements:
      - { Action: "s3:*", Resource: "*", Condition: { StringEquals: { "aws:ResourceAccount": [012345678901, 1.10] } } }\n`;
  expect(compile(await projectOf(text)).cluster.podRoles[0].statements[0].Condition).toEqual({
    StringEquals: { "aws:ResourceAccount": ["012345678901", "1.10"] },
  });
});

describe.for([
  ["kubeadm", EXAMPLE],
  ["eks", WAVELENGTH],
])("an existing role on %s", async ([distribution, text]) => {
  const { cluster } = compile(await projectOf(fileWith(role({ role: EXISTING_ROLE }), text), FILES));
  const account = "123456789012";
  const trust = trustStatement(cluster, account, cluster.podRoles[0]);
  const [key, subject] = Object.entries(trust.Condition.StringEquals).at(-1);
  const judge = (facts) => [...roleTrustRule.find({ cluster, facts: { account, ...facts } })];
  const trusting = (Statement, arn = EXISTING_ROLE) => ({
    existingRoles: new Map([[EXISTING_ROLE, { arn, trustPolicy: JSON.stringify({ Statement }) }]]),
  });

  test.for([
    [trust],
    [[{ ...trust, Action: "sts:*", Condition: undefined }]],
    [[{ ...trust, Condition: { StringLike: { [key]: ["a", `${subject.slice(0, -2)}*`] } } }]],
    [[{ ...trust, Condition: { StringEquals: { "aws:SourceOrgId": "o-1" } } }]],
    [[trust, { ...trust, Effect: "Deny", Condition: { StringNotEquals: { [key]: subject } } }]],
  ])("is trusted by %j", ([statements]) => expect(judge(trusting(statements))).toEqual([]));

  test.for([
    [{ ...trust, Principal: { Service: "ec2.amazonaws.com" } }],
    [{ ...trust, Action: "sts:AssumeRole" }],
    [{ ...trust, Condition: { StringEquals: { [key]: `${subject}-2` } } }],
    [{ ...trust, Condition: { StringEquals: { [key]: "*" } } }],
    [[trust, { Effect: "Deny", Principal: "*", Action: "*" }]],
  ])("is not trusted by %j", ([statements]) => {
    expect(judge(trusting(statements))).toMatchObject([{ hint: expect.stringContaining(JSON.stringify(trust)) }]);
  });

  test("is missing, has another path, or is in another account", () => {
    const other = EXISTING_ROLE.replace("teams/", "");
    expect(judge({ existingRoles: new Map() })).toMatchObject([{ message: expect.stringContaining("has no role") }]);
    expect(judge(trusting(trust, other))).toMatchObject([{ hint: `Write ${other}.` }]);
    const [{ severity }] = judge({ account: "210987654321", existingRoles: new Map() });
    expect(severity).toBe(distribution === "eks" ? undefined : "warning");
    expect(judge({ existingRoles: new FailedLookup("denied") })).toEqual([]);
  });
});
