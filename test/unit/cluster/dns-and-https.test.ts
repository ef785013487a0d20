import { expect, test } from "vitest";
import { compile } from "../../../src/checks/compile.js";
import { named } from "../../../src/cluster/addons/release.js";
import { renderAddons } from "../../../src/render/addons.js";
import { edited, projectOf, TALOS } from "../../support/project.js";

const dns = { zoneId: "Z0123456789ABC", domain: "apps.shop.eu" };
const acme = { email: "ops@shop.eu" };
const ON = { loadBalancers: true, "cilium.ingress": true, dns, certificates: acme };

async function wiring(changes, example?) {
  const { cluster } = compile(await projectOf(edited(changes, example)));
  const { objects } = named(cluster.releases, "keelson-issuers").values;
  return {
    cluster,
    role: named(cluster.releases, "cert-manager").role,
    ingress: named(cluster.releases, "cilium").values.ingressController,
    issuer: objects.find(({ kind }) => kind === "ClusterIssuer").spec,
    wildcard: objects.find(({ spec }) => spec.dnsNames),
    ca: objects.find(({ spec }) => spec.isCA),
  };
}

test("Cilium's default certificate is the Secret of the wildcard Certificate", async () => {
  const { ingress, wildcard, cluster } = await wiring(ON);
  expect(wildcard.spec.dnsNames).toEqual(["apps.shop.eu", "*.apps.shop.eu"]);
  expect(ingress).toMatchObject({
    defaultSecretNamespace: wildcard.metadata.namespace,
    defaultSecretName: wildcard.spec.secretName,
  });
  expect(renderAddons(cluster).get("addons/cert-manager/resources.yaml")).toContain("kind: ClusterIssuer");
});

test("another authority issues the wildcard anew, and leaves Cilium as it is", async () => {
  const all = await Promise.all(
    [acme, { ...acme, staging: true }, { selfSigned: true }].map((certificates) => wiring({ ...ON, certificates })),
  );
  expect(new Set(all.map(({ wildcard }) => wildcard.metadata.name)).size).toBe(3);
  expect(new Set(all.map(({ ingress }) => JSON.stringify(ingress))).size).toBe(1);
  expect(all.map(({ issuer }) => issuer.acme?.server.includes("staging"))).toEqual([false, true, undefined]);
});

test.for([
  ["a zone and an ingress", {}, ["dns01", "http01"], true],
  ["only a zone", { cilium: undefined }, ["dns01"], true],
  ["only an ingress", { dns: undefined }, ["http01"], false],
  ["a CA of its own", { certificates: { selfSigned: true } }, undefined, false],
])("with %s, cert-manager has only the solvers and the role that it can use", async ([, changes, solvers, hasRole]) => {
  const { issuer, role } = await wiring({ ...ON, ...changes });
  expect(issuer.acme?.solvers.map((solver) => Object.keys(solver).at(-1))).toEqual(solvers);
  expect(role !== undefined).toBe(hasRole);
});

test("the cluster's own CA keeps its key, and there is no wildcard without a domain", async () => {
  const { ca, issuer, wildcard, ingress } = await wiring(
    { "cilium.ingress": true, certificates: { selfSigned: true } },
    TALOS,
  );
  expect(ca.spec).toMatchObject({ secretName: issuer.ca.secretName, privateKey: { rotationPolicy: "Never" } });
  expect([wildcard, ingress.defaultSecretName]).toEqual([undefined, undefined]);
});
