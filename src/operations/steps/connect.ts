import { API_PORT } from "../../catalog/kubernetes.js";
import type { Cluster } from "../../cluster/model.js";
import { KeelsonError } from "../../errors.js";
import { Parameters } from "../../tools/aws/parameters.js";
import { credentialsOf, KubernetesApi } from "../../tools/kubernetes.js";
import type { Session } from "../session.js";

/** The API, with the credentials that the control plane published. Nothing until it has done that. */
export async function connect(session: Session, { names }: Cluster): Promise<KubernetesApi | undefined> {
  const parameters = new Parameters(session.aws);
  const [endpoint, kubeconfig] = await Promise.all(
    [names.endpointParameter, names.adminParameter].map((name) => parameters.get(name)),
  );
  if (!endpoint || !kubeconfig) return undefined;
  const hosts = JSON.parse(endpoint) as { internal: string; public?: string };
  const host = hosts.public ?? hosts.internal;
  const address = session.world.reach({ host, port: API_PORT });
  return new KubernetesApi({ address, serverName: host, credentials: credentialsOf(kubeconfig) });
}

export function notUp({ store }: Session, cluster: Cluster): KeelsonError {
  return new KeelsonError(`${cluster.name} is not up: there is no state in ${store.location}`, "Run `keelson up`.");
}
