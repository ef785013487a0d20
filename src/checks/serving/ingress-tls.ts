/** Hosts that an Ingress would serve without a valid certificate. */
import type { Ingress, IngressTLS } from "kubernetes-types/networking/v1.js";
import { ISSUER, WILDCARD_SECRET, wildcardDomain } from "../../cluster/addons/serving/issuers.js";
import { quote } from "../../words.js";
import type { ContentRule, ContentSubject } from "../content.js";
import { at, describe, type Placed } from "../objects/placed.js";
import {
  CERTIFICATE,
  CLUSTER_ISSUER,
  ciliumIngress,
  isServedByCilium,
  requestOf,
  usersIngresses,
} from "./issuer-requests.js";

const ANNOTATE = `the annotation \`${CLUSTER_ISSUER}: ${ISSUER}\``;

/** A wildcard stands for exactly one label. The certificate also names the domain itself. */
const isCovered = (host: string, domain: string | undefined): boolean =>
  domain !== undefined && (host === domain || host.slice(host.indexOf(".") + 1) === domain);

/** The domain of the certificate that Cilium serves for this Ingress where a `tls` entry names no Secret. */
function defaultDomain(subject: ContentSubject, ingress: Placed<Ingress>): string | undefined {
  const isOurs = isServedByCilium(subject, ingress) && ciliumIngress(subject, "defaultSecretName") === WILDCARD_SECRET;
  return isOurs ? wildcardDomain(subject.spec) : undefined;
}

/** Each Secret that the file has or that cert-manager is asked for, as `namespace/name`. */
function knownSecrets(subject: ContentSubject): Set<string> {
  const { objects } = subject;
  const requested = usersIngresses(subject).filter(requestOf);
  return new Set([
    ...objects.ofKind("Secret").map(({ namespace, name }) => `${namespace}/${name}`),
    ...objects.ofKind(CERTIFICATE).map(({ namespace, object }) => `${namespace}/${Object(object.spec).secretName}`),
    ...requested.flatMap(
      ({ namespace, object }) => object.spec?.tls?.map((one) => `${namespace}/${one.secretName}`) ?? [],
    ),
  ]);
}

type Fault = readonly [field: readonly (string | number)[], problem: string, hint: string];

function entryFault(subject: ContentSubject, ingress: Placed<Ingress>, entry: IngressTLS): Fault | undefined {
  const { hosts = [], secretName } = entry;
  const [domain, isRequested] = [defaultDomain(subject, ingress), requestOf(ingress) !== undefined];
  const isCilium = isServedByCilium(subject, ingress);
  if (hosts.length === 0)
    return isCilium || isRequested
      ? [[], "has a `tls` entry without hosts, which has no effect", "List the hosts."]
      : undefined;
  if (secretName) return undefined;
  // Other controllers have their own defaults, and so has Cilium when the user sets one.
  if (!isRequested && (!isCilium || (!domain && ciliumIngress(subject, "defaultSecretName")))) return undefined;
  const index = hosts.findIndex((host) => !isCovered(host, domain));
  if (index < 0) return undefined;
  const lack = domain
    ? `the wildcard certificate covers only ${domain} and one label below it`
    : "its `tls` entry names no Secret";
  return [
    ["hosts", index],
    `has no certificate for ${hosts[index]}, because ${lack}`,
    `Give the entry a secretName${isRequested ? ", in which cert-manager stores the certificate" : `, and add ${ANNOTATE}`}.`,
  ];
}

function* faultsOf(subject: ContentSubject, ingress: Placed<Ingress>, secrets: ReadonlySet<string>): Generator<Fault> {
  const { tls = [], rules = [] } = ingress.object.spec ?? {};
  const domain = defaultDomain(subject, ingress);
  for (const [index, entry] of tls.entries()) {
    const [field, problem, hint] = entryFault(subject, ingress, entry) ?? [];
    if (field && problem && hint) yield [["spec", "tls", index, ...field], problem, hint];
    else if (entry.secretName && !secrets.has(`${ingress.namespace}/${entry.secretName}`)) {
      const wildcard = entry.hosts?.every((host) => isCovered(host, domain));
      yield [
        ["spec", "tls", index, "secretName"],
        `needs the Secret ${quote(entry.secretName)}, which nothing in the cluster file creates`,
        `${wildcard ? "Remove secretName to use the wildcard certificate, or add" : "Add"} ${ANNOTATE}. This is no mistake if a chart or something else creates the Secret.`,
      ];
    }
  }
  if (tls.length > 0) return;
  const request = requestOf(ingress);
  const index = rules.findIndex(({ host = "" }) => isCovered(host, domain));
  const host = rules[index]?.host;
  if (request)
    yield [
      request.field,
      "asks for a certificate, but has no `tls` entry",
      "Add a `tls` entry with hosts and a secretName.",
    ];
  else if (host)
    yield [
      ["spec", "rules", index, "host"],
      `serves ${host} only over HTTP, because Cilium uses the wildcard certificate only for the hosts under \`tls\``,
      `Add \`tls: [{hosts: [${JSON.stringify(host)}]}]\`, without a secretName.`,
    ];
}

export const ingressTlsRule: ContentRule = {
  id: "ingress/no-certificate",
  severity: "warning",
  explanation:
    "An Ingress serves HTTPS only for the hosts under `tls`. With `certificates`, an entry that has a `secretName` needs cert-manager's annotation or that Secret. Cilium serves an entry without one with the wildcard certificate of `dns.domain`, which covers the domain and one label below it.",
  *find(subject) {
    if (!subject.spec.certificates) return;
    const secrets = knownSecrets(subject);
    for (const ingress of usersIngresses(subject))
      for (const [field, problem, hint] of faultsOf(subject, ingress, secrets))
        yield {
          ...at(ingress, ...field),
          message: `${describe(ingress)} ${problem}`,
          hint,
          reads: [["certificates"], ["dns"], ["cilium"], ["manifests"]],
        };
  },
};
