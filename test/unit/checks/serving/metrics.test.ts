import { expect, test } from "vitest";
import { deployment, diagnosticsWith } from "../../../support/contents.js";
import { COMPANY, EXAMPLE, TALOS, WAVELENGTH } from "../../../support/project.js";
import { chart, servingDiagnostics, testMistakes } from "../../../support/serving.js";

const autoscaler = (metrics?, name = "default") => ({
  apiVersion: "autoscaling/v2",
  kind: "HorizontalPodAutoscaler",
  metadata: { name: "api", namespace: name },
  spec: { maxReplicas: 3, scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name: "api" }, metrics },
});
const memory = (target) => [{ type: "Resource", resource: { name: "memory", target } }];
const UTILISED = memory({ type: "Utilization", averageUtilization: 70 });
const QUEUE = [{ type: "External", external: { metric: { name: "queue" }, target: { type: "Value", value: "9" } } }];
const INSECURE = { args: ["--kubelet-insecure-tls"] };
const SERVER = chart("metrics-server", INSECURE);
const sized = (settings = {}) => deployment({ container: { resources: { limits: { memory: "1Gi" } } }, ...settings });

testMistakes("hpa/no-metrics", [
  [
    "no server",
    EXAMPLE,
    [autoscaler()],
    /metrics.k8s.io.*`metrics: true`/,
    { objects: [autoscaler()], changes: { metrics: true } },
    { objects: [autoscaler()], changes: SERVER },
    {
      objects: [autoscaler()],
      live: [
        { apiVersion: "apiregistration.k8s.io/v1", kind: "APIService", metadata: { name: "v1beta1.metrics.k8s.io" } },
      ],
    },
  ],
  [
    "no add-on",
    WAVELENGTH,
    [autoscaler()],
    /`metrics: true`/,
    { objects: [autoscaler()], changes: { metrics: true } },
    { objects: [autoscaler()], changes: { "eks.addons.metrics-server": {} } },
  ],
  [
    "no adapter",
    COMPANY,
    [autoscaler(QUEUE)],
    /external.metrics.k8s.io/,
    { objects: [autoscaler(QUEUE)], changes: chart("keda") },
  ],
  [
    "a chart's values",
    EXAMPLE,
    { changes: chart("shop", { autoscaling: { enabled: true } }) },
    /values.autoscaling.enabled/,
    { changes: chart("shop", { autoscaling: { enabled: false } }) },
  ],
]);

const meshed = (annotations) => ({
  objects: [autoscaler(UTILISED, "shop"), sized({ namespace: "shop", annotations })],
  changes: SERVER,
});

testMistakes("hpa/no-requests", [
  [
    "a container",
    COMPANY,
    [autoscaler(UTILISED), deployment()],
    /containers\[0\].resources: .*no memory/,
    [autoscaler(UTILISED), sized()],
    [autoscaler(memory({ type: "AverageValue", averageValue: "1Gi" })), deployment()],
  ],
  [
    "the mesh's proxy",
    TALOS,
    meshed({}),
    /Linkerd's proxy/,
    meshed({ "config.linkerd.io/proxy-memory-request": "20Mi" }),
  ],
]);

const server = (settings) =>
  deployment({ container: { image: "registry.k8s.io/metrics-server/metrics-server:v0.8.0", ...settings } });
const signing = { inline: { machine: { kubelet: { extraArgs: { "rotate-server-certificates": "true" } } } } };

testMistakes("metrics-server/kubelet-certificates", [
  [
    "a chart",
    TALOS,
    { changes: chart("metrics-server") },
    /`metrics: true`/,
    { changes: SERVER },
    { changes: { ...chart("metrics-server"), "talos.patches": [signing] } },
  ],
  [
    "a flag that is off",
    EXAMPLE,
    { changes: chart("metrics-server", { args: ["--kubelet-insecure-tls=false"] }) },
    /values.args/,
    { changes: SERVER },
  ],
  ["a manifest", EXAMPLE, [server({})], /containers\[0\].args/, [server(INSECURE)]],
]);

test("EKS signs its kubelets' certificates", async () => {
  expect(await servingDiagnostics(WAVELENGTH, [server({})])).toEqual([]);
});

const ON = { changes: { metrics: true } };
const valued = (values) => ({ changes: { metrics: { values } } });
const besides = (changes) => ({ changes: { metrics: true, ...changes } });
const flagged = (value) => [
  { inline: { machine: { kubelet: { extraArgs: { "rotate-server-certificates": value } } } } },
];
const patched = (serverTLSBootstrap) => [{ inline: { kind: "KubeletConfiguration", serverTLSBootstrap } }];

testMistakes("metrics/settings", [
  ["a CA that is skipped", EXAMPLE, valued({ apiService: { insecureSkipTLSVerify: true } }), /has a CA/, ON],
  ["no CA", EXAMPLE, valued({ tls: { type: "metrics-server" } }), /tls.type.*cannot verify/, ON],
  ["a later Secret", TALOS, valued({ tls: { type: "existingSecret" } }), /installed before/, ON],
  ["a name", TALOS, valued({ fullnameOverride: "stats" }), /expires/, valued({ fullnameOverride: "metrics-server" })],
  ["no APIService", WAVELENGTH, valued({ apiService: { create: false } }), /apiService.create/, ON],
  [
    "the kubelet's port",
    WAVELENGTH,
    valued({ hostNetwork: { enabled: true } }),
    /10250/,
    valued({ hostNetwork: { enabled: true }, containerPort: 4443 }),
  ],
  [
    "an old chart",
    EXAMPLE,
    { changes: { metrics: { version: "3.9.0" } } },
    /metrics.version.*3.13.0/,
    { changes: { metrics: { version: "3.13.0" } } },
  ],
  ["EKS's add-on", WAVELENGTH, besides({ "eks.addons.metrics-server": {} }), /eks.addons.metrics-server/, ON],
  [
    "kubeadm's kubelets",
    EXAMPLE,
    besides({ "kubeadm.patches": patched(false) }),
    /kubeadm.patches.*sign its own/,
    besides({ "kubeadm.patches": patched(true) }),
  ],
  [
    "Talos's kubelets",
    TALOS,
    besides({ "talos.patches": flagged("false") }),
    /talos.patches.*sign its own/,
    besides({ "talos.patches": flagged("true") }),
  ],
]);

testMistakes("metrics/insecure-tls", [
  ["kubelets", EXAMPLE, valued(INSECURE), /args\[0\]/, valued({ args: ["--kubelet-insecure-tls=false"] })],
  [
    "the API server",
    WAVELENGTH,
    valued({ tls: { type: "metrics-server" }, apiService: { insecureSkipTLSVerify: true } }),
    /does not verify metrics-server/,
    ON,
  ],
]);

test.for([EXAMPLE, TALOS, WAVELENGTH])("metrics refuses a second metrics-server %#", async (example) => {
  const repository = "https://kubernetes-sigs.github.io/metrics-server";
  const found = await diagnosticsWith(example, besides(chart("metrics-server", {}, { repository })));
  expect(found.map(({ rule, severity }) => [rule, severity])).toEqual([["addon/second-owner", "error"]]);
});

test("with metrics, a user's own serverTLSBootstrap and approver get no diagnostic", async () => {
  const own = { "kubeadm.patches": patched(true) };
  expect(await diagnosticsWith(EXAMPLE, besides(own))).toEqual([]);
  expect(await diagnosticsWith(EXAMPLE, besides({ ...own, ...chart("kubelet-csr-approver") }))).toEqual([]);
});

test("the values of metrics-server must leave it a node", async () => {
  const selecting = (pool) => diagnosticsWith(EXAMPLE, valued({ nodeSelector: { "keelson/pool": pool } }));
  expect(await selecting("absent")).toMatchObject([{ path: expect.stringContaining("metrics.values.nodeSelector") }]);
});
