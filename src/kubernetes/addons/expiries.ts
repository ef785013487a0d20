import { LINKERD_NAMESPACE } from "../../cluster/addons/linkerd.js";
import { named, RELEASE } from "../../cluster/addons/release.js";
import type { Cluster } from "../../cluster/model.js";
import { EXPIRY_ANNOTATION } from "../../cluster/names.js";
import type { ClusterRecord } from "../../state/record.js";
import { expiryOf, type KubernetesApi, type Node } from "../../tools/kubernetes.js";

const SECRETS = [
  ["Linkerd issuer", LINKERD_NAMESPACE, "linkerd-identity-issuer", "crt.pem"],
  ["Linkerd proxyInjector", LINKERD_NAMESPACE, "linkerd-proxy-injector-k8s-tls", "tls.crt"],
  ["Linkerd profileValidator", LINKERD_NAMESPACE, "linkerd-sp-validator-k8s-tls", "tls.crt"],
  ["Linkerd policyValidator", LINKERD_NAMESPACE, "linkerd-policy-validator-k8s-tls", "tls.crt"],
  ["Hubble CA", "kube-system", "cilium-ca", "ca.crt"],
  ["Hubble server", "kube-system", "hubble-server-certs", "tls.crt"],
  ["load balancer controller's webhook", "kube-system", "aws-load-balancer-tls", "tls.crt"],
  ["metrics-server", "kube-system", "metrics-server", "tls.crt"],
] as const;

/** When the certificates in the state expire. */
export function storedExpiries({ releases }: Cluster, record: ClusterRecord | undefined): Record<string, Date> {
  const pairs = named(releases, RELEASE.linkerd) ? Object.entries(record?.mesh ?? {}) : [];
  return Object.fromEntries(pairs.map(([name, pair]) => [`Linkerd ${name}`, expiryOf(pair.certificate)]));
}

/** When each kubeadm control plane says that its certificates expire. The load balancer shows only one machine's. */
export function memberExpiries(nodes: readonly Node[]): Record<string, Date> {
  const ends = nodes.map(
    ({ metadata }) =>
      [`control plane ${metadata.name}`, new Date(metadata.annotations?.[EXPIRY_ANNOTATION] ?? "")] as const,
  );
  return Object.fromEntries(ends.filter(([, end]) => !Number.isNaN(end.getTime())));
}

/** When the certificates in use expire. They differ from the stored ones if a renewal did not reach the cluster. */
export async function liveExpiries(api: KubernetesApi): Promise<Record<string, Date>> {
  const found = SECRETS.map(async ([title, namespace, name, key]) => {
    const secret = await api.get<{ data?: Record<string, string> }>(`/api/v1/namespaces/${namespace}/secrets/${name}`);
    const encoded = secret?.data?.[key];
    return encoded ? [[title, expiryOf(Buffer.from(encoded, "base64").toString())] as const] : [];
  });
  return Object.fromEntries((await Promise.all(found)).flat());
}
