import { expect, test } from "vitest";
import { diagnosticsWith } from "../../../support/contents.js";
import { EXAMPLE, TALOS, WAVELENGTH } from "../../../support/project.js";
import { chart, service, servingDiagnostics, testMistakes } from "../../../support/serving.js";

const DNS = { zoneId: "Z0123456789ABC", domain: "apps.shop.eu" };
const ACME = { email: "ops@shop.eu" };
const ON = { certificates: ACME, dns: DNS, loadBalancers: true, cilium: { ingress: true } };
const OWN_CA = { ...ON, certificates: { selfSigned: true } };
const ISSUED = { "cert-manager.io/cluster-issuer": "keelson" };
const IN_PLACE = { ...ISSUED, "acme.cert-manager.io/http01-edit-in-place": "true" };
const HOSTNAME = "external-dns.alpha.kubernetes.io/hostname";

/** The file with one Ingress for a host. `tls` is merged into its only `tls` entry, and null leaves that out. */
function serving(host, { tls = {}, annotations = undefined, changes = {}, others = [], ruleHost = host } = {}) {
  const backend = { service: { name: "api", port: { number: 80 } } };
  const rules = [{ host: ruleHost, http: { paths: [{ path: "/", pathType: "Prefix", backend }] } }];
  const spec = { ingressClassName: "cilium", rules, tls: tls ? [{ hosts: [host], ...tls }] : undefined };
  const ingress = { apiVersion: "networking.k8s.io/v1", kind: "Ingress", metadata: { name: "api", annotations }, spec };
  return { changes: { ...ON, ...changes }, objects: [ingress, service({ selector: undefined }), ...others] };
}

const object = (kind, metadata, spec) => ({ apiVersion: "cert-manager.io/v1", kind, metadata, spec });
const certificate = (dnsNames, issuerRef = { kind: "ClusterIssuer", name: "keelson" }) =>
  object("Certificate", { name: "api" }, { secretName: "api-tls", dnsNames, issuerRef });
const OWN = { secretName: "api-tls" };
const HOST = "api.apps.shop.eu";
const WITHOUT_DNS = { dns: undefined };

testMistakes("ingress/no-certificate", [
  [
    "no tls entry",
    EXAMPLE,
    serving(HOST, { tls: null }),
    /rules\[0\]\.host: .* only over HTTP.*tls: \[\{hosts: \["api\.apps\.shop\.eu"\]\}\]/,
    serving(HOST),
    serving("apps.shop.eu"),
    serving("*.apps.shop.eu"),
    serving(HOST, { changes: OWN_CA }),
  ],
  [
    "too deep for the wildcard",
    EXAMPLE,
    serving(`v2.${HOST}`),
    /hosts\[0\]: .* one label below it.*cluster-issuer: keelson/,
    serving(`v2.${HOST}`, { tls: OWN, annotations: ISSUED }),
    serving(`v2.${HOST}`, {
      changes: { cilium: { ingress: true, values: { ingressController: { defaultSecretName: "mine" } } } },
    }),
  ],
  [
    "no wildcard without a domain",
    EXAMPLE,
    serving(HOST, { changes: { ...OWN_CA, ...WITHOUT_DNS } }),
    /names no Secret/,
    serving(HOST, { changes: { ...OWN_CA, ...WITHOUT_DNS }, tls: OWN, annotations: ISSUED }),
  ],
  [
    "a Secret that nothing creates",
    EXAMPLE,
    serving(HOST, { tls: OWN }),
    /secretName: .*Remove secretName to use the wildcard/,
    serving(HOST, { tls: OWN, annotations: { "kubernetes.io/tls-acme": "true" } }),
    serving(HOST, { tls: OWN, others: [certificate([HOST])] }),
    serving(HOST, { tls: OWN, others: [{ apiVersion: "v1", kind: "Secret", metadata: { name: "api-tls" } }] }),
  ],
  [
    "an annotation alone",
    EXAMPLE,
    serving(HOST, { tls: null, annotations: ISSUED }),
    /has no `tls` entry/,
    serving(HOST, { tls: OWN, annotations: ISSUED }),
  ],
  ["no hosts", EXAMPLE, serving(HOST, { tls: { hosts: undefined } }), /without hosts/, serving(HOST)],
]);

const issuer = (kind, metadata) => object(kind, metadata, { selfSigned: {} });
const naming = (annotations, more = {}) => serving(HOST, { tls: OWN, annotations, ...more });

testMistakes("certificates/unknown-issuer", [
  [
    "another name",
    EXAMPLE,
    naming({ "cert-manager.io/cluster-issuer": "letsencrypt" }),
    /ClusterIssuer "letsencrypt".*cluster-issuer: keelson/,
    naming(
      { "cert-manager.io/cluster-issuer": "letsencrypt" },
      { others: [issuer("ClusterIssuer", { name: "letsencrypt" })] },
    ),
  ],
  [
    "an Issuer of another namespace",
    EXAMPLE,
    naming(
      { "cert-manager.io/issuer": "own" },
      { others: [issuer("Issuer", { name: "own", namespace: "kube-system" })] },
    ),
    /the Issuer "own"/,
    naming({ "cert-manager.io/issuer": "own" }, { others: [issuer("Issuer", { name: "own" })] }),
    naming({ "cert-manager.io/issuer": "own", "cert-manager.io/issuer-group": "awspca.cert-manager.io" }),
  ],
  [
    "a Certificate without the issuer's kind",
    EXAMPLE,
    { changes: ON, objects: [certificate([HOST], { name: "keelson" })] },
    /issuerRef\.name: .*kind: ClusterIssuer/,
    { changes: ON, objects: [certificate([HOST])] },
  ],
  [
    "no cert-manager",
    EXAMPLE,
    naming(ISSUED, { changes: { certificates: undefined } }),
    /Add the key `certificates`/,
    naming(ISSUED, { changes: { certificates: undefined, ...chart("cert-manager") } }),
  ],
]);

const overHttp = (annotations, ingress: unknown = true) =>
  serving("shop.eu", { tls: OWN, annotations, changes: { ...WITHOUT_DNS, cilium: { ingress } } });

testMistakes("certificates/challenge", [
  [
    "a redirect to HTTPS",
    EXAMPLE,
    overHttp(ISSUED),
    /redirects the challenge.*http01-edit-in-place/,
    overHttp(IN_PLACE),
    overHttp(ISSUED, { enforceHttps: false }),
    overHttp({ ...ISSUED, "ingress.cilium.io/force-https": "disabled" }),
    serving("shop.eu", { tls: OWN, annotations: IN_PLACE }),
  ],
  [
    "an address for each Ingress",
    EXAMPLE,
    overHttp({ ...ISSUED, "ingress.cilium.io/loadbalancer-mode": "dedicated" }, { enforceHttps: false }),
    /another address/,
    overHttp({ ...IN_PLACE, "ingress.cilium.io/loadbalancer-mode": "dedicated" }),
  ],
  [
    "a wildcard outside the domain",
    EXAMPLE,
    { changes: ON, objects: [certificate(["shop.eu", "*.shop.eu"])] },
    /dnsNames\[1\]: .*needs a DNS challenge/,
    { changes: OWN_CA, objects: [certificate(["*.shop.eu"])] },
    { changes: ON, objects: [certificate([`*.${HOST}`])] },
  ],
  [
    "no ingress for a name outside the domain",
    EXAMPLE,
    { changes: { ...ON, cilium: undefined }, objects: [certificate(["myapps.shop.eu"])] },
    /only in the zone.*cilium\.ingress/,
    { changes: { ...ON, cilium: undefined }, objects: [certificate([HOST])] },
  ],
]);

const named = (names, changes = ON) => ({
  changes,
  objects: [service({ selector: undefined }, { annotations: { [HOSTNAME]: names } })],
});

testMistakes("dns/no-record", [
  [
    "a host outside the domain",
    EXAMPLE,
    serving("myapps.shop.eu", { tls: null }),
    /host: .*not under apps\.shop\.eu/,
    serving("myapps.shop.eu", { tls: null, changes: WITHOUT_DNS }),
  ],
  ["an annotation", EXAMPLE, named(`${HOST}, db.shop.eu`), /for db\.shop\.eu,/, named(`${HOST}., DB.apps.shop.eu`)],
  [
    "no external-dns",
    EXAMPLE,
    named(HOST, {}),
    /Add the key `dns`/,
    named(HOST, chart("external-dns", { provider: { name: "cloudflare" } })),
  ],
]);

const solvers = [{ dns01: { route53: {} } }];
const ROUTE_53 = object("ClusterIssuer", { name: "own" }, { acme: { solvers } });

testMistakes("aws/no-instance-metadata", [
  [
    "an issuer of the user's for Route 53, where cert-manager has no role",
    EXAMPLE,
    { changes: OWN_CA, objects: [ROUTE_53] },
    /ServiceAccount cert-manager in the namespace cert-manager/,
    { changes: ON, objects: [ROUTE_53] },
  ],
]);

test("objects of the add-ons' kinds and the usual Ingress get no diagnostic", async () => {
  const endpoint = { apiVersion: "externaldns.k8s.io/v1alpha1", kind: "DNSEndpoint", metadata: { name: "db" } };
  const input = serving(HOST, { others: [certificate([HOST]), endpoint] });
  expect(await diagnosticsWith(EXAMPLE, input)).toEqual([]);
  expect(await servingDiagnostics(EXAMPLE, { changes: ON, objects: [certificate("text", null)] })).toEqual([]);
});

const dns = (values) => ({ ...ON, dns: { ...DNS, values } });
const manager = (values, settings: object = ACME) => ({ ...ON, certificates: { ...settings, values } });
const running = (image, args = []) => ({
  apiVersion: "apps/v1",
  kind: "Deployment",
  metadata: { name: "copy" },
  spec: {
    selector: { matchLabels: { app: "copy" } },
    template: { metadata: { labels: { app: "copy" } }, spec: { containers: [{ name: "copy", image, args }] } },
  },
});

test.for([
  ["error certificates/issuer certificates", { certificates: {} }],
  ["error certificates/issuer certificates", { certificates: { selfSigned: false, staging: true } }],
  ["error certificates/issuer certificates.email", { certificates: { ...ACME, selfSigned: true } }],
  ["error certificates/issuer certificates.staging", { certificates: { selfSigned: true, staging: true } }],
  ["warning certificates/contact certificates.email", { ...ON, certificates: { email: "ops@Example.com" } }],
  ["warning certificates/contact certificates.email", { ...ON, certificates: { email: "ops@shop.internal" } }],
  ["error certificates/no-solver certificates", { certificates: ACME }],
  ["warning certificates/no-solver certificates", { ...ON, dns: { ...DNS, domain: "shop.internal" } }],
  ["warning certificates/no-solver certificates", { certificates: ACME, "cilium.ingress": true }, TALOS],
  ["error certificates/version certificates.version", { certificates: { selfSigned: true, version: "v1.14.7" } }],
  ["error dns/version dns.version", { dns: { ...DNS, version: "1.20.0" } }],
  ["error certificates/second-copy charts.extra", { ...ON, ...chart("cert-manager") }],
  ["error dns/second-copy charts.extra", { ...ON, ...chart("external-dns", { hostNetwork: true }) }],
  [
    "error certificates/second-copy eks.addons.cert-manager",
    { certificates: { selfSigned: true }, "eks.addons.cert-manager": {} },
    WAVELENGTH,
  ],
  ["error values/breaks-layer dns.values.txtOwnerId", dns({ txtOwnerId: "mine" })],
  ["error values/breaks-layer dns.values.txtPrefix", dns({ txtPrefix: "txt-" })],
  ["error values/breaks-layer dns.values.registry", dns({ registry: "noop" })],
  ["error values/breaks-layer dns.values.provider", dns({ provider: { name: "google" } })],
  ["error values/breaks-layer dns.values.serviceAccount.name", dns({ serviceAccount: { name: "other" } })],
  ["error values/breaks-layer dns.values.extraArgs", dns({ extraArgs: ["--aws-prefer-cname"] })],
  ["error values/breaks-layer dns.values.extraArgs", dns({ extraArgs: { "txt-encrypt-enabled": true } })],
  ["error values/breaks-layer dns.values.extraArgs", dns({ extraArgs: { "zone-id-filter": [DNS.zoneId, "Z2"] } })],
  ["error values/breaks-layer dns.values.domainFilters", dns({ domainFilters: ["shop.eu"] })],
  ["error values/breaks-layer dns.values.domainFilters", dns({ domainFilters: [] })],
  ["error values/breaks-layer dns.values.managedRecordTypes", dns({ managedRecordTypes: ["A", "MX"] })],
  ["error values/breaks-layer certificates.values.crds.enabled", manager({ crds: { enabled: false } })],
  ["error values/breaks-layer certificates.values.namespace", manager({ namespace: "other" })],
  ["error values/breaks-layer certificates.values.serviceAccount", manager({ serviceAccount: null })],
  ["error values/breaks-layer certificates.values.webhook.hostNetwork", manager({ webhook: { hostNetwork: true } })],
  [
    "error values/breaks-layer certificates.values.enableCertificateOwnerRef",
    manager({ enableCertificateOwnerRef: true }, { selfSigned: true }),
  ],
  [
    "error values/breaks-layer cilium.values.ingressController.secretsNamespace.sync",
    { ...ON, cilium: { ingress: true, values: { ingressController: { secretsNamespace: { sync: false } } } } },
  ],
])("%s (%#)", async ([expected, changes, example = EXAMPLE]) => {
  const found = await diagnosticsWith(example, { changes });
  expect(found.map(({ severity, rule, path }) => `${severity} ${rule} ${path}`)).toEqual([expected]);
});

test.for([
  [ON],
  [{ certificates: ACME, dns: DNS }, WAVELENGTH],
  [{ certificates: { selfSigned: true } }, TALOS],
  [{ ...OWN_CA, dns: { ...DNS, domain: "shop.internal" } }],
  [{ ...ON, ...chart("external-dns", { provider: { name: "cloudflare" } }) }],
  [dns({ policy: "upsert-only", domainFilters: [HOST], extraArgs: { "migrate-from-txt-owner": "default" } })],
  [manager({ webhook: { hostNetwork: true, securePort: 10260 }, enableCertificateOwnerRef: true })],
  [manager({ serviceAccount: { name: "other" } }, { selfSigned: true })],
])("no false alarm (%#)", async ([changes, example = EXAMPLE]) => {
  expect(await diagnosticsWith(example, { changes })).toEqual([]);
});

test("a second copy in a manifest competes, unless it serves other names", async () => {
  const rulesFor = async (workload) =>
    (await diagnosticsWith(EXAMPLE, { changes: ON, objects: [workload] })).map(({ rule }) => rule);
  const image = "registry.k8s.io/external-dns/external-dns:v0.21.0";
  expect(await rulesFor(running("quay.io/jetstack/cert-manager-controller:v1.21.1"))).toContain("addon/second-owner");
  expect(await rulesFor(running(image, ["--provider=aws"]))).toContain("addon/second-owner");
  expect(await rulesFor(running(image, ["--provider=cloudflare"]))).toEqual([]);
});
