import { EKS_API_PORT } from "../../catalog/eks.js";
import { API_PORT } from "../../catalog/kubernetes.js";
import type { AwsCluster } from "../../cluster/model.js";
import type { Connection, Session } from "../../engine/session.js";
import { KeelsonError } from "../../errors.js";
import { Eks } from "../../tools/aws/eks.js";
import { Parameters } from "../../tools/aws/parameters.js";
import { type Address, type Credentials, credentialsOf, KubernetesApi } from "../../tools/kubernetes.js";
import type { AwsSession } from "./context.js";

/** The API as its administrator. Nothing until the control plane has come that far. */
export async function connect(session: AwsSession, cluster: AwsCluster): Promise<KubernetesApi | undefined> {
  return (await connection(session, cluster))?.api;
}

export async function connection(session: AwsSession, cluster: AwsCluster): Promise<Connection | undefined> {
  const found = await (cluster.eks ? findEks : findKubeadm)(session, cluster);
  if (!found) return undefined;
  const { internal, host, credentials } = found;
  const address = session.world.reach({ host, port: internal.port });
  return { api: new KubernetesApi({ address, serverName: host, credentials }), internal };
}

type Found = { internal: Address; host: string; credentials: Credentials } | undefined;

async function findKubeadm({ aws }: AwsSession, { names }: AwsCluster): Promise<Found> {
  const parameters = new Parameters(aws);
  const [endpoint, kubeconfig] = await Promise.all(
    [names.endpointParameter, names.adminParameter].map((name) => parameters.get(name)),
  );
  if (!endpoint || !kubeconfig) return undefined;
  const hosts = JSON.parse(endpoint) as { internal: string; public?: string };
  const internal = { host: hosts.internal, port: API_PORT };
  return { internal, host: hosts.public ?? hosts.internal, credentials: credentialsOf(kubeconfig) };
}

/** Its one name leads to the private endpoint from within the VPC. */
async function findEks({ aws }: AwsSession, { name }: AwsCluster): Promise<Found> {
  const eks = new Eks(aws, name);
  const { host, ca } = (await eks.endpoint()) ?? {};
  if (!host || !ca) return undefined;
  return { internal: { host, port: EKS_API_PORT }, host, credentials: { ca, token: () => eks.token() } };
}

export function notUp({ store, written }: Session): KeelsonError {
  return new KeelsonError(`${written.name} is not up: there is no state in ${store.location}`, "Run `keelson up`.");
}
