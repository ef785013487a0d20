/** The default ClusterIssuer, and the certificates that Keelson asks it for. */
import type { ChartValues } from "../../../config/schema/chart-values.js";
import type { Spec } from "../../../config/schema/cluster.js";
import { namesUnder } from "../../dns.js";
import type { AddonContext } from "../context.js";
import { regionalAffinity } from "../placement.js";

export const ISSUER = "keelson";
/** cert-manager's namespace, in which it keeps the Secrets of every ClusterIssuer. */
export const CERTIFICATES_NAMESPACE = "cert-manager";
export const WILDCARD_SECRET = "keelson-wildcard";
export const CA_SECRET = "keelson-ca";

const LETS_ENCRYPT = {
  letsencrypt: "https://acme-v02.api.letsencrypt.org/directory",
  "letsencrypt-staging": "https://acme-staging-v02.api.letsencrypt.org/directory",
} as const;

/** Twenty years, in the form in which cert-manager writes a duration back. */
const CA_LIFETIME = `${20 * 365 * 24}h0m0s`;

type Authority = keyof typeof LETS_ENCRYPT | "self-signed";

export function authorityOf({ certificates }: Spec): Authority | undefined {
  if (!certificates) return undefined;
  if (certificates.selfSigned) return "self-signed";
  return certificates.staging ? "letsencrypt-staging" : "letsencrypt";
}

/** The domain whose wildcard certificate is the default of Cilium's ingress, if there is one. */
export const wildcardDomain = ({ certificates, dns, cilium }: Spec): string | undefined =>
  certificates && cilium?.ingress ? dns?.domain : undefined;

/** The values of Cilium's `ingressController` that make the wildcard certificate its default. */
export const defaultCertificate = (spec: Spec): ChartValues =>
  wildcardDomain(spec) ? { defaultSecretNamespace: CERTIFICATES_NAMESPACE, defaultSecretName: WILDCARD_SECRET } : {};

function object(kind: string, name: string, spec: ChartValues): ChartValues {
  const metadata = kind === "ClusterIssuer" ? { name } : { name, namespace: CERTIFICATES_NAMESPACE };
  return { apiVersion: "cert-manager.io/v1", kind, metadata, spec };
}

const issuerRef = (kind: string, name: string): ChartValues => ({ group: "cert-manager.io", kind, name });

/** cert-manager prefers a solver whose selector matches the name to one that has no selector. */
function solvers({ spec: { dns, aws, cilium }, pools }: AddonContext): ChartValues[] {
  const nodeAffinity = regionalAffinity(pools);
  const ingress = {
    ingressClassName: "cilium",
    serviceType: "ClusterIP",
    ...(nodeAffinity && { podTemplate: { spec: { affinity: { nodeAffinity } } } }),
  };
  const route53 = { hostedZoneID: dns?.zoneId, region: aws?.region };
  return [
    ...(dns ? [{ selector: { dnsZones: [dns.domain] }, dns01: { route53 } }] : []),
    ...(cilium?.ingress ? [{ http01: { ingress } }] : []),
  ];
}

function ownCa(cluster: string): ChartValues[] {
  const root = "keelson-root";
  return [
    object("Issuer", root, { selfSigned: {} }),
    object("Certificate", CA_SECRET, {
      isCA: true,
      commonName: `${cluster} CA`,
      secretName: CA_SECRET,
      duration: CA_LIFETIME,
      // With a new key, no client that trusts the CA would accept the certificates that it issues next.
      privateKey: { algorithm: "ECDSA", size: 256, rotationPolicy: "Never" },
      issuerRef: issuerRef("Issuer", root),
    }),
    object("ClusterIssuer", ISSUER, { ca: { secretName: CA_SECRET } }),
  ];
}

function acmeIssuer(context: AddonContext, authority: keyof typeof LETS_ENCRYPT): ChartValues {
  const email = context.spec.certificates?.email;
  return object("ClusterIssuer", ISSUER, {
    acme: {
      server: LETS_ENCRYPT[authority],
      ...(email && { email }),
      privateKeySecretRef: { name: `keelson-${authority}-account` },
      solvers: solvers(context),
    },
  });
}

/** cert-manager ignores a change of the issuer's settings, but issues anew when the Certificate has another name. */
function wildcard(domain: string, authority: Authority): ChartValues {
  return object("Certificate", `${WILDCARD_SECRET}-${authority}`, {
    secretName: WILDCARD_SECRET,
    dnsNames: namesUnder(domain),
    issuerRef: issuerRef("ClusterIssuer", ISSUER),
  });
}

export function issuerObjects(context: AddonContext, authority: Authority): ChartValues[] {
  const domain = wildcardDomain(context.spec);
  return [
    ...(authority === "self-signed" ? ownCa(context.spec.name) : [acmeIssuer(context, authority)]),
    ...(domain ? [wildcard(domain, authority)] : []),
  ];
}
