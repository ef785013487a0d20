/** The values of cert-manager and external-dns that their roles, the default issuer and `down` rely on. */
import { named, OPTIONAL_RELEASE } from "../cluster/addons/release.js";
import { CERTIFICATES_NAMESPACE, wildcardDomain } from "../cluster/addons/serving/issuers.js";
import { HOST_TYPES, isUnder, ownershipPrefix, WILDCARD_LABEL } from "../cluster/dns.js";
import type { Json } from "../config/schema/chart-values.js";
import { isMapping } from "../config/tree.js";
import type { Subject } from "./rule.js";

type Test = (value: Json | undefined) => boolean;
type Constraint = readonly [path: string, holds: Test, otherwise: string];

const isOneOf =
  (...allowed: Json[]): Test =>
  (value) =>
    allowed.includes(value ?? "");
const isListOf =
  (holds: (item: string) => boolean): Test =>
  (value) =>
    Array.isArray(value) && value.every((item) => holds(String(item)));

const KUBELET_PORT = 10250;

/** The flags that a chart makes of `extraArgs`, which may be a list or a mapping. */
function flagsOf(value: Json | undefined): string[] {
  if (!isMapping(value)) return Array.isArray(value) ? value.map(String) : [];
  return Object.entries(value).flatMap(([name, given]) => {
    if (typeof given === "boolean" || given === null) return given === false ? `--no-${name}` : `--${name}`;
    return [given].flat().map((one) => `--${name}=${one}`);
  });
}

const lacksFlags =
  (pattern: RegExp): Test =>
  (value) =>
    !flagsOf(value).some((flag) => pattern.test(flag));

export function externalDnsConstraints({ spec: { dns }, cluster }: Subject): Constraint[] {
  const release = named(cluster.releases, OPTIONAL_RELEASE.dns);
  if (!dns || !release) return [];
  const { zoneId, domain } = dns;
  const role = `the IAM role belongs to the ServiceAccount ${release.namespace}/${release.role?.serviceAccount}`;
  const registry = "`down` finds the cluster's records by their TXT records";
  const own = [`--zone-id-filter=${zoneId}`, "--aws-zone-match-parent", `--txt-wildcard-replacement=${WILDCARD_LABEL}`];
  const keepsOwnFlags: Test = (value) => {
    const flags = flagsOf(value).filter((flag) => /^--(no-)?(zone-id-filter|aws-zone-match|txt-wildcard)/.test(flag));
    return flags.length === own.length && own.every((flag) => flags.includes(flag));
  };
  return [
    ["serviceAccount.name", isOneOf(release.role?.serviceAccount ?? ""), role],
    ["namespaceOverride", isOneOf("", release.namespace), role],
    ["provider", (value) => (Object(value).name ?? value) === "aws", "the zone is in Route 53"],
    ["registry", isOneOf("txt"), registry],
    ["txtOwnerId", () => dns.values?.txtOwnerId === undefined, registry],
    ["txtPrefix", isOneOf(ownershipPrefix("%{record_type}")), registry],
    ["txtSuffix", isOneOf(""), registry],
    ["extraArgs", lacksFlags(/^--(txt-(encrypt-enabled|owner-id|prefix|suffix)|registry)\b/), registry],
    ["extraArgs", keepsOwnFlags, `external-dns needs ${own.join(" ")}, which a list replaces and a mapping keeps`],
    [
      "extraArgs",
      lacksFlags(/^--aws-(zone-tags|assume-role|profile)\b/),
      "the IAM role may neither read a zone's tags nor assume another role",
    ],
    [
      "domainFilters",
      (value) => isListOf((filter) => isUnder(filter, domain))(value) && Object(value).length > 0,
      `the IAM role may change only names under ${domain}`,
    ],
    [
      "managedRecordTypes",
      (value) => !value || isListOf((type) => HOST_TYPES.some((one) => one === type))(value),
      `the IAM role and \`down\` cover only the types ${HOST_TYPES.join(", ")}`,
    ],
  ];
}

export function certManagerConstraints({ spec: { certificates }, cluster }: Subject): Constraint[] {
  const { role, values } = named(cluster.releases, OPTIONAL_RELEASE.certificates) ?? {};
  const secrets = `the default issuer's objects and Secrets are in the namespace ${CERTIFICATES_NAMESPACE}`;
  const crds = "the default issuer needs the CRDs, which crds.enabled installs";
  const withRole: Constraint[] = [
    [
      "serviceAccount.name",
      isOneOf(role?.serviceAccount ?? ""),
      `the IAM role belongs to the ServiceAccount ${role?.serviceAccount}`,
    ],
    [
      "extraArgs",
      lacksFlags(/^--cluster-issuer-ambient-credentials=false/),
      "the default issuer answers challenges with the pod's IAM role",
    ],
  ];
  const withCa: Constraint = [
    "enableCertificateOwnerRef",
    isOneOf("", false),
    "the CA's private key would be deleted together with its Certificate",
  ];
  const { securePort = KUBELET_PORT } = Object(values?.webhook);
  return [
    ["namespace", isOneOf("", CERTIFICATES_NAMESPACE), secrets],
    ["clusterResourceNamespace", isOneOf("", CERTIFICATES_NAMESPACE), secrets],
    ["crds.enabled", isOneOf(true), crds],
    ["installCRDs", isOneOf("", false), crds],
    ["cainjector.enabled", isOneOf("", true), "the API server would not trust cert-manager's webhook"],
    [
      "webhook.hostNetwork",
      (value) => value !== true || securePort !== KUBELET_PORT,
      `the kubelet has port ${KUBELET_PORT} on the host network, so webhook.securePort must be another`,
    ],
    ...(role ? withRole : []),
    ...(certificates?.selfSigned ? [withCa] : []),
  ];
}

/** These apply to Cilium's values. */
export function wildcardConstraints({ spec }: Subject): Constraint[] {
  const otherwise = "Envoy could not read the wildcard certificate";
  return wildcardDomain(spec) ? [["ingressController.secretsNamespace.sync", isOneOf("", true), otherwise]] : [];
}
