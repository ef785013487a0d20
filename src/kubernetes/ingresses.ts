/** Where a running cluster serves its Ingresses, and whether they have their addresses and certificates. */
import type { Ingress } from "kubernetes-types/networking/v1.js";
import { named, OPTIONAL_RELEASE, RELEASE, valueAt } from "../cluster/addons/release.js";
import { hasLoadBalancers } from "../cluster/load-balancers.js";
import type { Cluster } from "../cluster/model.js";
import { type Verdict, verdictOf } from "../engine/health.js";
import type { Session } from "../engine/session.js";
import { KeelsonError } from "../errors.js";
import type { KubernetesApi, KubernetesObject } from "../tools/kubernetes.js";
import { explainTrouble } from "../tools/workloads.js";
import { counted, listOf } from "../words.js";
import { redact } from "./addons/secrets.js";
import { type WithConditions, whyNot } from "./conditions.js";

export interface IngressStatus {
  readonly namespace: string;
  readonly name: string;
  /** The IP addresses or host names that the controller has published. */
  readonly addresses: readonly string[];
  /** One for each host. A rule without a host has one for each address. */
  readonly urls: readonly string[];
}

const CERT_MANAGER = "/apis/cert-manager.io/v1";
const MAX_EXPLAINED = 3;

/** The cluster's Ingresses, less those that cert-manager makes for the length of a challenge. */
export function listIngresses(api: KubernetesApi): Promise<Ingress[]> {
  return api.list("/apis/networking.k8s.io/v1/ingresses", { labelSelector: "!acme.cert-manager.io/http01-solver" });
}

const addressesOf = ({ status }: Ingress): string[] =>
  (status?.loadBalancer?.ingress ?? []).flatMap(({ hostname, ip }) => hostname ?? ip ?? []);

function hasTls({ metadata, spec }: Ingress, host: string | undefined): boolean {
  // An Application Load Balancer takes its certificate from ACM.
  const alb = (name: string): string => metadata?.annotations?.[`alb.ingress.kubernetes.io/${name}`] ?? "";
  if (alb("listen-ports")) return /"HTTPS"\s*:\s*443\b/.test(alb("listen-ports"));
  const covers = (name: string): boolean => name === host || name === host?.replace(/^[^.]+/, "*");
  return alb("certificate-arn") !== "" || (spec?.tls ?? []).some(({ hosts }) => !hosts?.length || hosts.some(covers));
}

export function describeIngress({ world, desired }: Session, ingress: Ingress): IngressStatus {
  const { metadata: { namespace = "", name = "" } = {}, spec } = ingress;
  const addresses = addressesOf(ingress);
  const hosts = spec?.rules?.length ? spec.rules.map(({ host }) => host || undefined) : [undefined];
  const urls = hosts.flatMap((host) =>
    (host ? [host] : addresses.map((one) => (one.includes(":") ? `[${one}]` : one))).map(
      (authority) => `${hasTls(ingress, host) ? "https" : "http"}://${authority}`,
    ),
  );
  return { namespace, name, addresses, urls: [...new Set(urls)].map((url) => redact(url, world, desired.releases)) };
}

/**
 * The class of an Ingress that one of Keelson's add-ons must give an address. Another controller, or Cilium's behind
 * node ports, may serve an Ingress and never publish one.
 */
function addressedClass(cluster: Cluster, { metadata, spec }: Ingress): "cilium" | "alb" | undefined {
  const annotations = metadata?.annotations ?? {};
  const setting = (...path: string[]) =>
    valueAt(named(cluster.releases, RELEASE.cilium)?.values, ["ingressController", ...path]);
  const chosen = spec?.ingressClassName ?? annotations["kubernetes.io/ingress.class"];
  if (chosen === "alb") return hasLoadBalancers(cluster) ? chosen : undefined;
  if (!setting("enabled") || (chosen ?? (setting("default") && "cilium")) !== "cilium") return undefined;
  const type = annotations["ingress.cilium.io/service-type"] ?? setting("service", "type") ?? "LoadBalancer";
  const hasPools = cluster.distribution === "talos" && cluster.network.addressPools.length > 0;
  const hasProvider = hasPools || setting("service", "loadBalancerClass") !== undefined;
  return hasProvider && type === "LoadBalancer" && !setting("hostNetwork", "enabled") ? "cilium" : undefined;
}

async function addressFaults(api: KubernetesApi, cluster: Cluster, ingresses: readonly Ingress[]): Promise<string[]> {
  const waiting = ingresses.filter((one) => addressesOf(one).length === 0 && addressedClass(cluster, one));
  const faults = waiting.map(async (ingress, index) => {
    const { namespace = "", name = "" } = ingress.metadata ?? {};
    // Cilium copies the address from a Service: one for this Ingress, or one that all of them share.
    const places: [string, string][] =
      addressedClass(cluster, ingress) === "alb"
        ? [[namespace, name]]
        : [
            [namespace, `cilium-ingress-${name}`],
            ["kube-system", "cilium-ingress"],
          ];
    const explained = index < MAX_EXPLAINED ? places : [];
    const trouble = await Promise.all(explained.map(([space, prefix]) => explainTrouble(api, space, [prefix])));
    return [`Ingress ${namespace}/${name} has no address`, ...new Set(trouble.flat())].join("\n  ");
  });
  return Promise.all(faults);
}

async function certificateFaults(api: KubernetesApi): Promise<{ count: number; faults: string[] }> {
  type List = { readonly items: readonly (KubernetesObject & WithConditions)[] };
  const [issuers = [], certificates = []] = await Promise.all(
    ["clusterissuers", "certificates"].map(async (plural) => (await api.get<List>(`${CERT_MANAGER}/${plural}`))?.items),
  );
  const faultsOf = (kind: string, all: List["items"]): string[] =>
    all.flatMap((one) => {
      const [name, reason] = [
        [one.metadata.namespace, one.metadata.name].filter(Boolean).join("/"),
        whyNot("Ready", one),
      ];
      return reason === undefined ? [] : `${kind} ${name} is not ready: ${reason}`;
    });
  return {
    count: certificates.length,
    faults: [...faultsOf("ClusterIssuer", issuers), ...faultsOf("Certificate", certificates)],
  };
}

export const hasCertificates = ({ releases }: Cluster): boolean =>
  named(releases, OPTIONAL_RELEASE.certificates)?.own === true;

/** The `ingress` layer of `status`. */
export async function judgeIngress(
  { world, desired }: Session,
  api: KubernetesApi,
  ingresses: readonly Ingress[],
): Promise<Verdict> {
  const certificates = hasCertificates(desired) ? await certificateFaults(api) : undefined;
  const faults = [...(await addressFaults(api, desired, ingresses)), ...(certificates?.faults ?? [])];
  const addressed = ingresses.filter((one) => addressesOf(one).length > 0).length;
  const summary = [
    `${addressed} of ${ingresses.length} ${ingresses.length === 1 ? "Ingress" : "Ingresses"} with an address`,
    ...(certificates ? [`${counted(certificates.count, "Certificate")} ready`] : []),
  ];
  return verdictOf(
    faults.map((fault) => redact(fault, world, desired.releases)),
    listOf(summary),
  );
}

/** For a command whose result does not depend on the Ingresses. Gives undefined if the API does not list them. */
export function ignoreOutage(error: unknown): undefined {
  if (!(error instanceof KeelsonError)) throw error;
  return undefined;
}
