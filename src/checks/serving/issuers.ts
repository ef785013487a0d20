/** Requests for a certificate that cert-manager would never fulfil. */
import type { Ingress } from "kubernetes-types/networking/v1.js";
import { OPTIONAL_RELEASE } from "../../cluster/addons/release.js";
import { authorityOf, ISSUER } from "../../cluster/addons/serving/issuers.js";
import { isUnder } from "../../cluster/dns.js";
import type { Path } from "../../config/diagnostic.js";
import { quote } from "../../words.js";
import type { ContentRule, ContentSubject } from "../content.js";
import { isUsers } from "../objects/objects.js";
import { at, describe, type Placed } from "../objects/placed.js";
import type { Finding } from "../rule.js";
import {
  annotationsOf,
  CERTIFICATE,
  CLUSTER_ISSUER,
  ciliumIngress,
  EDIT_IN_PLACE,
  type IssuerRequest,
  isServedByCilium,
  requestOf,
  requestOfCertificate,
  usersIngresses,
} from "./issuer-requests.js";

const READS = [["certificates"], ["dns"], ["cilium"], ["charts"], ["manifests"]];

/** One object's request, with the names that it asks for. */
interface Order extends IssuerRequest {
  readonly placed: Placed<unknown>;
  readonly ingress?: Placed<Ingress>;
  readonly hosts: readonly (readonly [host: string, field: Path])[];
}

function ordersOf(subject: ContentSubject): Order[] {
  const ofIngresses = usersIngresses(subject).flatMap((ingress): Order[] => {
    const request = requestOf(ingress);
    const hosts = (ingress.object.spec?.tls ?? []).flatMap(({ hosts = [], secretName }, entry) =>
      secretName ? hosts.map((host, index) => [host, ["spec", "tls", entry, "hosts", index]] as const) : [],
    );
    return request ? [{ ...request, placed: ingress, ingress, hosts }] : [];
  });
  const certificates = subject.objects.ofKind(CERTIFICATE).filter(isUsers);
  const ofCertificates = certificates.flatMap((placed): Order[] => {
    const [request, { dnsNames }] = [requestOfCertificate(placed), Object(placed.object.spec)];
    const names: unknown[] = Array.isArray(dnsNames) ? dnsNames : [];
    const hosts = names.map((host, index) => [String(host), ["spec", "dnsNames", index]] as const);
    return request ? [{ ...request, placed, hosts }] : [];
  });
  return [...ofIngresses, ...ofCertificates].filter(({ group }) => group === "cert-manager.io");
}

function missingIssuer(subject: ContentSubject, { placed, ingress, kind, name, field }: Order): Finding | undefined {
  const { spec, objects, offer } = subject;
  if (!spec.certificates) {
    // `kind/not-served` reports a Certificate. Other programs also read the annotation for the default issuer.
    if (!ingress || !name || offer.has(OPTIONAL_RELEASE.certificates)) return undefined;
    return {
      ...at(placed, ...field),
      message: `${describe(placed)} asks cert-manager for a certificate, and the cluster file does not install it`,
      hint: `Add the key \`certificates\`, whose ClusterIssuer is named ${ISSUER}. ${offer.mayExistElsewhere("cert-manager")}`,
    };
  }
  const namespace = kind === "Issuer" ? placed.namespace : undefined;
  if (name === undefined || objects.has(`${kind}.cert-manager.io`, name, namespace)) return undefined;
  const fix = ingress
    ? `Write the annotation \`${CLUSTER_ISSUER}: ${ISSUER}\``
    : `Write \`issuerRef: {kind: ClusterIssuer, name: ${ISSUER}}\``;
  return {
    ...at(placed, ...field),
    message: `${describe(placed)} names the ${kind} ${quote(name)}, which nothing in the cluster file creates`,
    hint: `${fix} for the default issuer. This is no mistake if a chart or something else creates the ${kind}.`,
  };
}

/** Why the Ingress that cert-manager creates for a challenge would not get Let's Encrypt's request. */
function solverObstacle(subject: ContentSubject, ingress: Placed<Ingress>): string | undefined {
  const annotations = annotationsOf(ingress);
  if (annotations[EDIT_IN_PLACE] === "true") return undefined;
  if (!isServedByCilium(subject, ingress)) {
    const namesClass = Object.keys(annotations).some((key) => key.includes("cert-manager.io/http01-ingress-"));
    return namesClass
      ? undefined
      : "the challenge is answered through Cilium's ingress, which does not serve this host";
  }
  const own = (key: string) => annotations[`ingress.cilium.io/${key}`] ?? annotations[`io.cilium.ingress/${key}`];
  const modes = [own("loadbalancer-mode"), ciliumIngress(subject, "loadbalancerMode")];
  if (modes.includes("dedicated")) return "the challenge is answered at another address than this Ingress has";
  const redirects = own("force-https") ?? ciliumIngress(subject, "enforceHttps");
  return [false, "disabled", "false"].includes(redirects as string | boolean)
    ? undefined
    : "Cilium redirects the challenge to HTTPS, where nothing answers it";
}

function unanswerable(subject: ContentSubject, { placed, ingress, kind, name, hosts }: Order): Finding | undefined {
  const { dns, cilium } = subject.spec;
  if (kind !== "ClusterIssuer" || (name ?? ISSUER) !== ISSUER) return undefined;
  const outside = hosts.filter(([host]) => !dns || !isUnder(host, dns.domain));
  const [host, field] = outside.find(([one]) => one.startsWith("*.")) ?? outside[0] ?? [];
  // `certificates/no-solver` reports an issuer that has neither solver.
  if (!host || !field || (!dns && !cilium?.ingress)) return undefined;
  const finding = (reason: string, hint: string): Finding => ({
    ...at(placed, ...field),
    message: `${describe(placed)} would get no certificate for ${host}, because ${reason}`,
    hint,
  });
  const move = dns ? `Use a name under ${dns.domain}` : "Use an issuer of your own with a DNS-01 solver";
  if (host.startsWith("*."))
    return finding(
      "a wildcard needs a DNS challenge, and the default issuer has no zone for it",
      `${move}, or list the hosts.`,
    );
  if (!cilium?.ingress)
    return finding("the default issuer can answer only in the zone of `dns`", `${move}, or add \`cilium.ingress\`.`);
  const obstacle = ingress && solverObstacle(subject, ingress);
  return obstacle ? finding(obstacle, `Add the annotation \`${EDIT_IN_PLACE}: "true"\`.`) : undefined;
}

function* faultsOf(subject: ContentSubject, judge: typeof missingIssuer): Generator<Finding> {
  for (const order of ordersOf(subject)) {
    const fault = judge(subject, order);
    if (fault) yield { ...fault, reads: READS };
  }
}

export const issuerRules: readonly ContentRule[] = [
  {
    id: "certificates/unknown-issuer",
    severity: "warning",
    explanation: `cert-manager waits for ever for an issuer that does not exist. \`certificates\` creates the ClusterIssuer \`${ISSUER}\`, and an Issuer serves only its own namespace.`,
    find: (subject) => faultsOf(subject, missingIssuer),
  },
  {
    id: "certificates/challenge",
    severity: "warning",
    explanation:
      "The default issuer proves a name under `dns.domain` with a DNS record, and any other name over HTTP. For that, cert-manager creates a second Ingress, which gets the request only if it shares the first one's address and the host does not redirect to HTTPS.",
    find: (subject) => (authorityOf(subject.spec)?.startsWith("letsencrypt") ? faultsOf(subject, unanswerable) : []),
  },
];
