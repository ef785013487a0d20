import { X509Certificate } from "node:crypto";
import { expect, test } from "vitest";
import { down, plan, status, up } from "../../src/index.js";
import { balancedCluster } from "../support/balanced-cluster.js";
import { standInCharts } from "../support/charts.js";
import { EXAMPLE, WAVELENGTH } from "../support/project.js";
import { upstreamCharts } from "../support/upstream.js";

// The real charts on EKS beside a Wavelength Zone, an edge and Linkerd: turned on, upgraded, and turned off again.
const SYSTEM = "/api/v1/namespaces/kube-system";
const INGRESS = `${SYSTEM}/services/cilium-ingress`;
const CRD = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/targetgroupbindings.elbv2.k8s.aws";
const FINALIZER = "service.k8s.aws/resources";

test("loadBalancers is turned on beside an ingress, upgraded and turned off", {
  timeout: 1_800_000,
}, async (context) => {
  const cluster = await balancedCluster(WAVELENGTH, upstreamCharts(context), { "cilium.ingress": true });
  const { options, project, sandbox } = cluster;
  const off = await project({ loadBalancers: undefined });
  await up(off, options);
  const { api } = await cluster.connect();
  expect((await api.get(INGRESS)).spec.loadBalancerClass).toBeUndefined();

  const on = await project();
  expect((await plan(on, options)).notes.join()).toMatch(/Ingresses get another address/);
  await up(on, options);
  const { metadata, spec } = await api.get(INGRESS);
  expect(spec.loadBalancerClass).toBe("service.k8s.aws/nlb");
  const subnets = metadata.annotations["service.beta.kubernetes.io/aws-load-balancer-subnets"];
  const listed = await cluster.createBalancer("service", "ingress", subnets);
  const discovered = await cluster.createBalancer("ingress", "shop");
  const zones = on.content.spec.aws.zones.toSorted();
  expect([listed.zones, discovered.zones]).toEqual([zones, zones]);
  expect((await plan(on, options)).changed).toBe(false);

  // An upgrade keeps the webhook's certificate, and brings an older CRD up to date.
  const secret = async () => (await api.get(`${SYSTEM}/secrets/aws-load-balancer-tls`)).data;
  const [before, crd] = [await secret(), await api.get(CRD)];
  const versions = crd.spec.versions.map(({ additionalPrinterColumns, ...version }) => version);
  await api.merge(CRD, { spec: { versions } });
  const larger = await project({ loadBalancers: { values: { logLevel: "debug" } } });
  await up(larger, options);
  expect(await secret()).toEqual(before);
  expect((await api.get(CRD)).spec).toEqual(crd.spec);
  const { validTo } = new X509Certificate(Buffer.from(before["tls.crt"], "base64"));
  expect(JSON.stringify((await status(larger, options)).certificates)).toContain(
    new Date(validTo).toISOString().slice(0, 10),
  );
  await api.remove(`${SYSTEM}/secrets/aws-load-balancer-tls`);
  await up(larger, options);
  expect((await secret())["ca.crt"]).not.toBe(before["ca.crt"]);

  // The controller would have given each Service its finalizer and its address.
  const web = "/api/v1/namespaces/default/services/web";
  await api.create("/api/v1/namespaces/default/services", {
    metadata: { name: "web", finalizers: [FINALIZER, "example.com/kept"] },
    spec: { type: "LoadBalancer", loadBalancerClass: "service.k8s.aws/nlb", ports: [{ port: 80 }] },
  });
  await api.merge(`${web}/status`, { status: { loadBalancer: { ingress: [{ hostname: listed.DNSName }] } } });
  await api.merge(INGRESS, { metadata: { finalizers: [FINALIZER] } });
  await expect(up(off, options)).rejects.toMatchObject({ message: expect.stringContaining(listed.DNSName) });
  await up(off, { ...options, allowDataLoss: true });
  const left = await sandbox.cloud.census(on.content.spec.aws.region);
  expect([left["load balancer"], left["target group"]]).toEqual([[], []]);
  expect(left["security group"].filter((id) => [listed.frontend, listed.backend].includes(id))).toEqual([]);
  const released = await api.get(web);
  expect([released.metadata.finalizers, released.status.loadBalancer]).toEqual([["example.com/kept"], {}]);
  expect((await api.get(INGRESS)).spec.loadBalancerClass).toBeUndefined();
  expect((await plan(off, options)).changed).toBe(false);
  await api.merge(web, { metadata: { finalizers: null } });
  await down(off, options);
});

test("a removed zone's subnets are deleted after the ingress has been given the others", {
  timeout: 900_000,
}, async () => {
  const zones = ["eu-north-1a", "eu-north-1b"];
  const edits = { "cilium.ingress": true, "pools.general.zones": zones };
  const { options, project } = await balancedCluster(EXAMPLE, standInCharts(), edits);
  await up(await project({ "aws.zones": [...zones, "eu-north-1c"] }), options);
  const { steps } = await up(await project(), options);
  expect(steps.map(({ id }) => id).filter((id) => /^(apply|network|charts|subnets)$/.test(id))).toEqual([
    "apply",
    "network",
    "charts",
    "subnets",
  ]);
  expect((await plan(await project(), options)).changed).toBe(false);
});
