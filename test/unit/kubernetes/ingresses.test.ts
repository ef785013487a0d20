import { expect, test } from "vitest";
import { compile } from "../../../src/checks/compile.js";
import { colorsFor, STDOUT } from "../../../src/cli/output.js";
import { showIngresses } from "../../../src/cli/show-status.js";
import { describeIngress, judgeIngress } from "../../../src/kubernetes/ingresses.js";
import { Workloads } from "../../../src/kubernetes/workloads.js";
import { EXAMPLE, edited, projectOf, TALOS, WAVELENGTH } from "../../support/project.js";

const SERVING = { loadBalancers: true, "cilium.ingress": true, certificates: { selfSigned: true } };
const sessionOf = async (changes, text = EXAMPLE) => ({
  desired: compile(await projectOf(edited(changes, text))).cluster,
  world: { variable: () => undefined },
});
const ingress = (spec, addresses = [], annotations = {}) => ({
  metadata: { namespace: "shop", name: "web", annotations },
  spec,
  status: { loadBalancer: { ingress: addresses } },
});
const ready = (name, status, message) => ({
  metadata: { name, namespace: name === "keelson" ? undefined : "shop" },
  status: { conditions: [{ type: "Ready", status, message }] },
});
const apiWith = (lists = {}) => {
  const find = (path) => Object.entries(lists).find(([end]) => path.endsWith(end))?.[1];
  return { list: async (path) => find(path) ?? [], get: async (path) => find(path) && { items: find(path) } };
};
const CILIUM = { ingressClassName: "cilium" };

test.for([
  [
    { rules: [{ host: "a.example.com" }, { host: "b.example.org" }], tls: [{ hosts: ["*.example.com"] }] },
    {},
    "https://a.example.com http://b.example.org",
  ],
  [{ rules: [{ host: "a.example.com" }, { host: "a.example.com" }], tls: [{}] }, {}, "https://a.example.com"],
  [{ rules: [{}] }, {}, "http://lb.example.net http://[2001:db8::1]"],
  [
    { rules: [{ host: "a.example.com" }] },
    { "alb.ingress.kubernetes.io/listen-ports": '[{"HTTPS": 443}]' },
    "https://a.example.com",
  ],
])("the URLs of %j", async ([spec, annotations, urls]) => {
  const addresses = [{ hostname: "lb.example.net" }, { ip: "2001:db8::1" }];
  const described = describeIngress(await sessionOf({}), ingress(spec, addresses, annotations));
  expect(
    showIngresses({ ingresses: [described] }, colorsFor(STDOUT))[1]
      .trim()
      .split(/ {2,}/),
  ).toEqual(["shop/web", urls, "at lb.example.net, 2001:db8::1"]);
});

test.for([
  ["Cilium's behind a load balancer", "unhealthy", SERVING, CILIUM],
  ["an ALB's", "unhealthy", SERVING, { ingressClassName: "alb" }],
  ["Cilium's by default", "unhealthy", { ...SERVING, "cilium.ingress": { default: true } }, {}],
  ["Cilium's behind an edge", "unhealthy", { "cilium.ingress": { edge: "casablanca" } }, CILIUM, WAVELENGTH],
  ["Cilium's with an address pool", "unhealthy", { "cilium.ingress": true }, CILIUM, TALOS],
  ["another controller's", "healthy", SERVING, { ingressClassName: "nginx" }],
  ["Cilium's on node ports", "healthy", { "cilium.ingress": true }, CILIUM],
])("an Ingress without an address that is %s is %s", async ([, status, changes, spec, text]) => {
  expect(await judgeIngress(await sessionOf(changes, text), apiWith(), [ingress(spec)])).toMatchObject({ status });
});

test("the faults have the controllers' own reasons", async () => {
  const event = {
    metadata: {},
    involvedObject: { kind: "Service", name: "cilium-ingress" },
    reason: "FailedBuildModel",
    message: "no subnets",
  };
  const api = apiWith({
    "kube-system/events": [event],
    clusterissuers: [ready("keelson", "False", "Failed to register ACME account")],
    certificates: [
      ready("good", "True"),
      ready("web", "False", "Secret does not exist"),
      { metadata: { name: "new", namespace: "shop" } },
    ],
  });
  expect((await judgeIngress(await sessionOf(SERVING), api, [ingress(CILIUM)])).detail.split("\n")).toEqual([
    "Ingress shop/web has no address",
    "  event on service cilium-ingress: FailedBuildModel: no subnets",
    "ClusterIssuer keelson is not ready: Failed to register ACME account",
    "Certificate shop/web is not ready: Secret does not exist",
    "Certificate shop/new is not ready: its controller has not looked at it yet",
  ]);
  const served = [ingress(CILIUM, [{ ip: "192.0.2.1" }])];
  expect(
    await judgeIngress(await sessionOf(SERVING), apiWith({ certificates: [ready("web", "True")] }), served),
  ).toEqual({
    status: "healthy",
    detail: "1 of 1 Ingress with an address and 1 Certificate ready",
  });
});

test("an add-on is unhealthy while its pods or its API are unavailable", async () => {
  const annotations = {
    "meta.helm.sh/release-name": "metrics-server",
    "meta.helm.sh/release-namespace": "kube-system",
  };
  const conditions = [{ type: "Available", status: "False", message: "no response" }];
  const api = apiWith({
    deployments: [
      {
        metadata: { name: "metrics-server", namespace: "kube-system", annotations },
        spec: {},
        status: { observedGeneration: 1 },
      },
    ],
    apiservices: [
      { metadata: { name: "v1beta1.metrics.k8s.io", annotations }, status: { conditions } },
      { metadata: { name: "v1.foreign.example.com" }, status: { conditions } },
    ],
  });
  const { detail } = await new Workloads().judge(await sessionOf({ metrics: true }), api, [], []);
  expect(detail).toContain("kube-system/metrics-server has 0 of 1 pods ready");
  expect(detail.match(/.*APIService.*/g)).toEqual([
    "metrics-server: APIService v1beta1.metrics.k8s.io is unavailable: no response",
  ]);
});
