import { API_PORT } from "../../catalog/kubernetes.js";
import type { Cluster } from "../../cluster/model.js";
import { KeelsonError } from "../../errors.js";
import { Parameters } from "../../tools/aws/parameters.js";
import { credentialsOf, KubernetesApi } from "../../tools/kubernetes.js";
import type { Session } from "../session.js";

/** The API's names. Nothing until its load balancers exist. */
export async function readHosts(
  session: Session,
  { names }: Cluster,
): Promise<{ internal: string; public?: string } | undefined> {
  const endpoint = await new Parameters(session.aws).get(names.endpointParameter);
  return endpoint === undefined ? undefined : (JSON.parse(endpoint) as { internal: string; public?: string });
}

/** The API, with the credentials that the control plane published. Nothing until it has done that. */
export async function connect(session: Session, cluster: Cluster): Promise<KubernetesApi | undefined> {
  const [hosts, kubeconfig] = await Promise.all([
    readHosts(session, cluster),
    new Parameters(session.aws).get(cluster.names.adminParameter),
  ]);
  if (!hosts || !kubeconfig) return undefined;
  const host = hosts.public ?? hosts.internal;
  const address = session.world.reach({ host, port: API_PORT });
  return new KubernetesApi({ address, serverName: host, credentials: credentialsOf(kubeconfig) });
}

export function notUp({ store }: Session, cluster: Cluster): KeelsonError {
  return new KeelsonError(`${cluster.name} is not up: there is no state in ${store.location}`, "Run `keelson up`.");
}
