import "reflect-metadata";
import { webcrypto } from "node:crypto";
import { Pkcs10CertificateRequestGenerator, SubjectAlternativeNameExtension } from "@peculiar/x509";
import { describe, expect, test } from "vitest";
import { compile } from "../../../src/checks/compile.js";
import { refusalOf } from "../../../src/sandbox/labs/nodes/program/csr-rules.js";
import { nodeAddresses } from "../../../src/sandbox/labs/nodes/program/node-addresses.js";
import { podPatch } from "../../../src/sandbox/labs/nodes/program/pod-mutation.js";
import { edited, projectOf } from "../../support/project.js";

const ALGORITHM = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };
const keys = await webcrypto.subtle.generateKey(ALGORITHM, false, ["sign", "verify"]);
const NODE = "system:node:i-01";

async function requestOf({ dns = ["i-01"], ip = ["10.10.0.5"], name = NODE, ...more }) {
  const names = Object.entries({ dns, ip }).flatMap(([type, values]) => values.map((value) => ({ type, value })));
  const extensions = names.length > 0 ? [new SubjectAlternativeNameExtension(names)] : [];
  const fields = { name: [{ O: ["system:nodes"] }, { CN: [name] }], keys, signingAlgorithm: ALGORITHM, extensions };
  const request = await Pkcs10CertificateRequestGenerator.create(fields, webcrypto);
  return { username: NODE, request: btoa(request.toString("pem")), ...more };
}

describe("the stand-in for kubelet-csr-approver", () => {
  const VALUES = { providerRegex: "^i-[0-9a-f]+$", providerIpPrefixes: ["10.10.0.0/16"] };
  const resolve = (name) => ({ "i-01": "10.10.0.5", "i-02": "10.10.0.5", "i-01a": "10.11.0.5" })[name];

  test.each([
    [{}, {}],
    [{ dns: [] }, {}],
    [{ dns: ["i-02"] }, { bypassHostnameCheck: true }],
    [
      { dns: ["i-01", "i-01b"], ip: ["10.10.0.6"] },
      { allowedDnsNames: 2, bypassDnsResolution: true },
    ],
  ])("approves %j with %j", async (request, values) => {
    expect(refusalOf(await requestOf(request), { ...VALUES, ...values }, resolve)).toBeUndefined();
  });

  test.each([
    [{ username: "admin" }, "is not a node"],
    [{ dns: [], ip: [] }, "neither"],
    [{ name: "system:node:i-02" }, "common name"],
    [{ dns: ["i-01", "i-01a"] }, "allowedDnsNames"],
    [{ dns: ["i-02"] }, "does not start with the node's name"],
    [{ dns: ["i-01.example.com"] }, "providerRegex"],
    [{ dns: ["i-01b"] }, "does not resolve"],
    [{ ip: ["10.10.0.6"] }, "resolves to 10.10.0.6"],
    [{ dns: ["i-01a"], ip: [] }, "10.11.0.5 is outside"],
    [{ dns: [], ip: ["fd00::1"] }, "is outside"],
    [{ expirationSeconds: 368 * 86_400 }, "maxExpirationSeconds"],
  ])("refuses %j", async (request, words) => {
    expect(refusalOf(await requestOf(request), VALUES, resolve)).toContain(words);
  });

  test.each([
    ["eu-north-1", "amazonaws.com"],
    ["us-east-1", "amazonaws.com"],
    ["cn-north-1", "amazonaws.com.cn"],
  ])("accepts a public node of %s under Keelson's values", async (region, domain) => {
    const { releases } = compile(await projectOf(edited({ metrics: true, "pools.general.publicIp": true }))).cluster;
    const all = nodeAddresses({ address: "10.10.0.5", publicAddress: "203.0.113.9" }, region, domain);
    const ofType = (pattern) => all.flatMap(({ type, address }) => (pattern.test(type) ? address : []));
    const request = await requestOf({ dns: ofType(/DNS$/), ip: ofType(/IP$/) });
    const { values } = releases.find(({ name }) => name === "kubelet-csr-approver");
    expect(refusalOf(request, values, resolve)).toBeUndefined();
  });
});

test("the stand-in for the pod identity webhook keeps a container's own variables, and skips those it is told to", () => {
  const annotations = { "eks.amazonaws.com/skip-containers": "proxy", "eks.amazonaws.com/token-expiration": "60" };
  const containers = [{ name: "app", env: [{ name: "AWS_REGION", value: "own" }] }, { name: "proxy" }];
  const entry = { RoleARN: "the role", Audience: "the audience" };
  const [volumes, patched] = podPatch({ metadata: { annotations }, spec: { containers } }, entry, "eu-north-1");
  expect(volumes.value[0].projected.sources).toEqual([
    { serviceAccountToken: { audience: "the audience", expirationSeconds: 600, path: "token" } },
  ]);
  const [app, proxy] = patched.value;
  expect(app.env.map(({ value }) => value)).toEqual(["own", "the role", `${app.volumeMounts[0].mountPath}/token`]);
  expect(proxy).toEqual({ name: "proxy" });
});
