import { describe, expect, test } from "vitest";
import { COMPANY, EXAMPLE, TALOS, WAVELENGTH } from "../../../support/project.js";
import { chart, crd, found, OWNED, object, summaries } from "./inputs.js";

const WIDGET = object("acme.example/v1", "Widget");
const WIDGETS = crd("acme.example", "Widget");
const MONITORS = crd("monitoring.coreos.com", "ServiceMonitor");
const ISSUER = object("cert-manager.io/v1", "Issuer");
const certManager = (values, version = "1.17.2") => ({ "charts.tls": chart("cert-manager", { values, version }) });
const CRDS_ON = { crds: { enabled: true } };

describe("an object of a custom kind", () => {
  test.for([
    [
      "has no chart",
      EXAMPLE,
      ISSUER,
      {},
      certManager(CRDS_ON),
      /Add the key `certificates`, or add the chart cert-manager/,
    ],
    [
      "has a chart without CRDs",
      TALOS,
      ISSUER,
      certManager({}),
      certManager({ installCRDs: true }),
      /charts.tls.values.crds.enabled/,
    ],
    ["has no EKS add-on", COMPANY, ISSUER, {}, { "eks.addons.cert-manager": {} }, /not rendered/],
    [
      "is in a version that the chart has dropped",
      EXAMPLE,
      object("cert-manager.io/v1alpha2", "Issuer"),
      certManager({ installCRDs: true }),
      certManager({ installCRDs: true }, "1.5.4"),
      /Write cert-manager.io\/v1\./,
    ],
    [
      "is of another chart of the group",
      EXAMPLE,
      object("argoproj.io/v1alpha1", "Rollout"),
      { "charts.argo": chart("argo-cd") },
      { "charts.argo": chart("argo-rollouts") },
      /argo-rollouts/,
    ],
    ["is Linkerd's", EXAMPLE, object("policy.linkerd.io/v1beta3", "Server"), {}, { linkerd: true }, /linkerd: true/],
    ["is a route", EXAMPLE, object("gateway.networking.k8s.io/v1", "HTTPRoute"), {}, { linkerd: true }, /Gateway API/],
    [
      "is a route beside a chart that no longer has the CRDs",
      EXAMPLE,
      object("gateway.networking.k8s.io/v1", "HTTPRoute"),
      { "charts.proxy": chart("traefik", { version: "40.2.0" }) },
      { "charts.proxy": chart("traefik", { version: "39.0.0" }) },
      /Gateway API/,
    ],
    [
      "needs a feature of Cilium",
      TALOS,
      object("cilium.io/v2", "CiliumBGPClusterConfig"),
      {},
      { "cilium.values": { bgpControlPlane: { enabled: true } } },
      /cilium.values.bgpControlPlane.enabled/,
    ],
    [
      "has left Cilium",
      TALOS,
      object("cilium.io/v2alpha1", "CiliumBGPPeeringPolicy"),
      { "cilium.values": { bgpControlPlane: { enabled: true } } },
      { "cilium.values": { bgpControlPlane: { enabled: true } }, "cilium.version": "1.18.2" },
      /other means/,
    ],
    [
      "has only a chart of another name",
      EXAMPLE,
      object("kafka.strimzi.io/v1", "Kafka"),
      { "charts.queue": chart("podinfo") },
      { "charts.queue": chart("strimzi-kafka-operator") },
      /not rendered/,
    ],
    [
      "does not wait for the chart that may bring it",
      EXAMPLE,
      WIDGET,
      { "charts.base": chart("platform") },
      { "charts.base": chart("platform"), "manifests.app.after": ["base"] },
      /name it in `after`/,
    ],
    [
      "is not among Talos' own manifests",
      TALOS,
      WIDGET,
      {},
      {
        "talos.patches": [{ inline: { cluster: { extraManifests: ["https://crds.test/acme.example_widgets.yaml"] } } }],
      },
      /other means/,
    ],
  ])("%s", async ([, example, one, wrong, right, hint]) => {
    const diagnostics = await found(example, { manifests: { app: [one] }, changes: wrong });
    expect(summaries(diagnostics)).toEqual(["warning kind/not-served manifests.app"]);
    expect(diagnostics[0].hint).toMatch(hint);
    expect(await found(example, { manifests: { app: [one] }, changes: right })).toEqual([]);
  });

  test.for([
    ["cilium.io/v2 CiliumNetworkPolcy", "cilium.io/v2 CiliumNetworkPolicy", /Did you mean CiliumNetworkPolicy/],
    ["cilium.io/v2 CiliumL2AnnouncementPolicy", "cilium.io/v2alpha1 CiliumL2AnnouncementPolicy", /v2alpha1/],
    ["gateway.networking.k8s.io/v1 ReferenceGrant", "gateway.networking.k8s.io/v1beta1 ReferenceGrant", /v1beta1/],
    ["gateway.networking.k8s.io/v1alpha2 TCPRoute", "gateway.networking.k8s.io/v1 GRPCRoute", /Gateway API/],
    ["policy.linkerd.io/v1 Server", "policy.linkerd.io/v1beta3 Server", /v1beta3/],
    [
      "snapshot.storage.k8s.io/v1 VolumeSnapshot",
      "vpcresources.k8s.aws/v1beta1 SecurityGroupPolicy",
      /snapshot-controller/,
    ],
  ])("%s is not served beside Keelson's add-ons, and %s is", async ([wrong, right, hint]) => {
    const check = (type) => found(WAVELENGTH, { manifests: { app: [object(...type.split(" "))] } });
    expect(await check(wrong)).toMatchObject([{ severity: "warning", hint: expect.stringMatching(hint) }]);
    expect(await check(right)).toEqual([]);
  });

  test("is refused in a version that its own manifest's CRD lacks", async () => {
    const app = [WIDGET, crd("acme.example", "Widget", { versions: ["v2"] })];
    expect(await found(EXAMPLE, { manifests: { app } })).toMatchObject([
      { severity: "error", field: "apiVersion", hint: expect.stringContaining("acme.example/v2") },
    ]);
    expect(await found(EXAMPLE, { manifests: { app: [WIDGET, WIDGETS] } })).toEqual([]);
  });

  describe("whose CRD comes later", () => {
    const manifests = { app: [WIDGET], definitions: [WIDGETS] };
    const severityWith = async (more) => (await found(EXAMPLE, { manifests, ...more }))[0]?.severity;

    test("is a warning until the cluster is known", async () => {
      const [{ severity, hint }] = await found(EXAMPLE, { manifests });
      expect([severity, hint]).toEqual(["warning", expect.stringContaining("`after: [definitions]` to manifests.app")]);
      expect(await severityWith({ isNew: true })).toBe("error");
      expect(await severityWith({ live: [] })).toBe("error");
    });

    test("is fine with `after`, and in a cluster that has the CRD", async () => {
      expect(await severityWith({ isNew: true, changes: { "manifests.app.after": ["definitions"] } })).toBeUndefined();
      expect(await severityWith({ live: [WIDGETS] })).toBeUndefined();
    });

    test("stays a warning when something that Keelson cannot see comes first", async () => {
      const role = {
        ...object("rbac.authorization.k8s.io/v1", "ClusterRole"),
        rules: [{ apiGroups: ["*"], resources: ["customresourcedefinitions"], verbs: ["create"] }],
      };
      const changes = { "charts.base": chart("platform") };
      expect(await severityWith({ isNew: true, changes })).toBe("warning");
      expect(await severityWith({ isNew: true, changes, rendered: { base: [role] } })).toBe("warning");
      expect(await severityWith({ isNew: true, changes, rendered: { base: [] } })).toBe("error");
      expect(await severityWith({ isNew: true, changes: { "controlPlane.postBoot": [{ run: "true" }] } })).toBe(
        "warning",
      );
    });
  });

  test("in a chart needs the CRD in `crds`, unless it is a hook", async () => {
    const check = (...objects) =>
      found(EXAMPLE, { changes: { "charts.app": chart("app") }, rendered: { app: objects }, isNew: true });
    const template = crd("acme.example", "Widget", { annotations: OWNED });
    const hook = object("acme.example/v1", "Widget", { annotations: { "helm.sh/hook": "post-install" } });
    expect(summaries(await check(template, WIDGET))).toEqual(["error kind/not-served charts.app"]);
    expect(await check(WIDGETS, WIDGET)).toEqual([]);
    expect(await check(template, hook)).toEqual([]);
  });

  test("goes by what a chart renders, once that is known", async () => {
    const input = { manifests: { app: [ISSUER] }, changes: certManager(CRDS_ON) };
    expect(await found(EXAMPLE, { ...input, rendered: { tls: [] } })).toHaveLength(1);
    expect(await found(EXAMPLE, { ...input, rendered: { tls: [crd("cert-manager.io", "Issuer")] } })).toEqual([]);
  });
});

describe("a value that makes a chart render a custom kind", () => {
  const on = (...keys) => Object.fromEntries(keys.map((key) => [key, true]));

  test.for([
    ["cilium.values.operator.prometheus.serviceMonitor.enabled", true, false, {}],
    ["cilium.values.envoy.prometheus.serviceMonitor.enabled", true, false, {}],
    [
      "cilium.values.hubble.metrics.serviceMonitor.enabled",
      true,
      false,
      { "cilium.values.hubble.metrics.enabled": ["dns"] },
    ],
    ["cilium.values.hubble.tls.auto.method", "certmanager", "cronJob", certManager(CRDS_ON)],
    ["cilium.values.gatewayAPI.enabled", true, false, {}],
    ["linkerd.values.podMonitor.enabled", true, false, { "charts.all": chart("kube-prometheus-stack") }],
    ["charts.tls.values.prometheus.servicemonitor.enabled", true, false, certManager({})],
    ["charts.lb.values.enableCertManager", true, false, { "charts.lb": chart("aws-load-balancer-controller") }],
    ["charts.cache.values.metrics.prometheusRule.enabled", true, false, { "charts.cache": chart("redis") }],
    ["charts.db.values.podMonitorEnabled", true, false, { "charts.db": chart("other") }],
  ])("%s", async ([key, wrong, right, changes]) => {
    expect(summaries(await found(WAVELENGTH, { changes: { ...changes, [key]: wrong } }))).toEqual([
      `warning values/kind-not-served ${key}`,
    ]);
    expect(await found(WAVELENGTH, { changes: { ...changes, [key]: right } })).toEqual([]);
  });

  test("does nothing below a part that is off", async () => {
    const values = { metrics: { enabled: false, serviceMonitor: { enabled: true } } };
    const changes = { ...on("cilium.values.prometheus.serviceMonitor.enabled"), "charts.db": chart("db", { values }) };
    expect(await found(EXAMPLE, { changes })).toEqual([]);
  });

  test("needs `after` when the chart of the CRDs sorts later", async () => {
    const changes = {
      "charts.app": chart("app", { values: { serviceMonitor: { create: true } } }),
      "charts.monitoring": chart("prometheus-operator-crds"),
    };
    expect((await found(EXAMPLE, { changes }))[0].hint).toContain("`after: [monitoring]` to charts.app");
    expect(await found(EXAMPLE, { changes: { ...changes, "charts.app.after": ["monitoring"] } })).toEqual([]);
  });

  test("of Cilium stops a new cluster once, and not one that has the CRD", async () => {
    const key = "cilium.values.operator.prometheus.serviceMonitor.enabled";
    const input = { changes: on(key), rendered: { cilium: [object("monitoring.coreos.com/v1", "ServiceMonitor")] } };
    expect(summaries(await found(EXAMPLE, { ...input, isNew: true }))).toEqual([`error values/kind-not-served ${key}`]);
    expect(await found(EXAMPLE, { ...input, live: [MONITORS] })).toEqual([]);
  });

  test("stays a warning for a chart that leaves the object out", async () => {
    const changes = { "charts.nodes": chart("karpenter", { values: { serviceMonitor: { enabled: true } } }) };
    expect(
      await found(WAVELENGTH, { changes, manifests: { crds: [MONITORS] }, rendered: { nodes: [] }, isNew: true }),
    ).toMatchObject([{ severity: "warning", message: expect.stringContaining("leaves the object out") }]);
  });
});
