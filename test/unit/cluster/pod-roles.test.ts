import { X509Certificate } from "node:crypto";
import { expect, test } from "vitest";
import { compile } from "../../../src/checks/compile.js";
import { podIdentityFlags } from "../../../src/cluster/addons/pod-identity-flags.js";
import { Version } from "../../../src/config/version.js";
import { ensureCertificates } from "../../../src/kubernetes/addons/certificates.js";
import { finalValues } from "../../../src/kubernetes/addons/values.js";
import { renderModule } from "../../../src/render/render.js";
import { EXISTING_ROLE, ORDERS, STATEMENTS } from "../../support/pod-roles.js";
import { EXAMPLE, edited, projectOf, WAVELENGTH } from "../../support/project.js";

const clusterOf = async (changes, text = EXAMPLE) => compile(await projectOf(edited(changes, text))).cluster;
const injectorOf = ({ releases }) => releases.find(({ name }) => name.startsWith("keelson-pod-identity"));
const podRoles = { orders: { ...ORDERS, statements: STATEMENTS } };

test("moving an entry from eks.podRoles to podRoles changes no byte of the module", async () => {
  const [a, b] = [{ a: { ...ORDERS, serviceAccount: "a" } }, podRoles];
  const before = renderModule(await clusterOf({ "eks.podRoles": { ...a, ...b } }, WAVELENGTH));
  expect(renderModule(await clusterOf({ "eks.podRoles": b, podRoles: a }, WAVELENGTH))).toEqual(before);
  expect([...before.values()].join()).toContain('resource "aws_eks_pod_identity_association" "pod_orders"');
});

test("an existing role is associated, and none is created", async () => {
  const cluster = await clusterOf({ podRoles: { orders: { ...ORDERS, role: EXISTING_ROLE } } }, WAVELENGTH);
  const text = [...renderModule(cluster).values()].join();
  expect(text.match(/resource "\w+" "pod_orders"/g)).toEqual([
    'resource "aws_eks_pod_identity_association" "pod_orders"',
  ]);
  expect(text).toMatch(new RegExp(`role_arn += "${EXISTING_ROLE}"`));
});

test("only kubeadm with a role has the release, which comes before the add-ons", async () => {
  expect([injectorOf(await clusterOf({})), injectorOf(await clusterOf({ podRoles }, WAVELENGTH))]).toEqual([
    undefined,
    undefined,
  ]);
  const { releases } = await clusterOf({ loadBalancers: true });
  const [first] = releases.filter(({ own }) => own);
  expect([first.name, first.path]).toEqual(["keelson-pod-identity", ["loadBalancers"]]);
  expect(first.values.objects[0].spec.matchConditions[0].expression).toContain(
    "kube-system/aws-load-balancer-controller",
  );
});

test.for([
  [33, "MutatingWebhookConfiguration admissionregistration.k8s.io/v1", []],
  [34, "MutatingAdmissionPolicy admissionregistration.k8s.io/v1beta1", ["feature-gates", "runtime-config"]],
  [35, "MutatingAdmissionPolicy admissionregistration.k8s.io/v1beta1", ["feature-gates", "runtime-config"]],
  [36, "MutatingAdmissionPolicy admissionregistration.k8s.io/v1", ["runtime-config"]],
])("Kubernetes 1.%i gets %s", async ([minor, expected, flags]) => {
  const { objects } = injectorOf(await clusterOf({ "kubernetes.version": `1.${minor}`, podRoles })).values;
  const { kind, apiVersion } = objects.find((one) => one.kind.startsWith("Mutating"));
  expect([`${kind} ${apiVersion}`, Object.keys(podIdentityFlags(new Version(1, minor)))]).toEqual([expected, flags]);
});

test("the webhook serves the certificate that the API server trusts, and keeps it", async () => {
  const cluster = await clusterOf({ "kubernetes.version": "1.33", podRoles });
  const certificates = await ensureCertificates({}, cluster, []);
  const { objects } = finalValues(injectorOf(cluster), "", certificates);
  const ofKind = (wanted) => objects.find(({ kind }) => kind === wanted);
  const { service, caBundle } = ofKind("MutatingWebhookConfiguration").webhooks[0].clientConfig;
  const { data } = ofKind("Secret");
  expect([caBundle, atob(data["tls.key"])]).toEqual([data["tls.crt"], certificates.podIdentityWebhook.key]);
  expect(new X509Certificate(atob(caBundle)).checkHost(`${service.name}.${service.namespace}.svc`)).toBeDefined();
  expect(await ensureCertificates(certificates, cluster, [])).toEqual(certificates);
});
