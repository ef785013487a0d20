import { expect, test } from "vitest";
import { diagnosticsAt, expectMistake, flags, kubeadm } from "../../../support/components/inputs.js";
import { POD_ROLES } from "../../../support/issuer.js";

const ERROR = "error kubeadm/token-issuer";
const on = (version, podRoles?) => ({ changes: { "kubernetes.version": version, podRoles } });
const COMMAND =
  "metadata: { name: kube-apiserver }, spec: { containers: [{ name: kube-apiserver, command: [kube-apiserver] }] }";

test.for([
  [ERROR, /another key/, "1.35", "service-account-signing-key-file: /etc/kubernetes/pki/front-proxy-ca.key"],
  [ERROR, /--feature-gates turns off/, "1.35", "feature-gates: MutatingAdmissionPolicy=false"],
  [ERROR, /--runtime-config turns off/, "1.34", "runtime-config: admissionregistration.k8s.io/v1beta1=false"],
  [ERROR, /MutatingAdmissionPolicy/, "1.35", "disable-admission-plugins: MutatingAdmissionPolicy"],
  [ERROR, /MutatingAdmissionWebhook/, "1.33", "disable-admission-plugins: MutatingAdmissionWebhook"],
  ["warning kubeadm/token-issuer", /Keep the flag/, "1.35", "service-account-issuer: 'https://id.example.com'"],
])("%s %s on %s, only when a pod has a role", ([wanted, words, version, text]) =>
  expectMistake([
    wanted,
    words,
    flags("apiServer", text, on(version, POD_ROLES)),
    flags("apiServer", text, on(version)),
  ]),
);

test("a command of one's own drops the issuer's flags, and arguments do not", async () => {
  const rulesOf = async (text) =>
    (await diagnosticsAt(kubeadm("Pod", text, on("1.35", POD_ROLES)))).map(({ rule }) => rule);
  expect(await rulesOf(COMMAND)).toContain("kubeadm/token-issuer");
  expect(await rulesOf(COMMAND.replace("command: [kube-apiserver]", "args: [--event-ttl=2h]"))).toEqual([]);
});
