import type { AwsCluster, Edge } from "../../../cluster/model.js";
import { AGENT_FOLDER } from "../../../cluster/names.js";
import type { Connection } from "../../../engine/session.js";
import { configurationKey } from "../../../render/boot/edge.js";
import { edgeConfiguration } from "../../../render/edge/edges.js";
import { Parameters } from "../../../tools/aws/parameters.js";
import { agentBundle } from "../../../tools/bundles.js";
import type { AwsSession } from "../context.js";
import type { Survey } from "./pair.js";

export interface Stored {
  readonly key: string;
  readonly text: string;
}

/** One machine's configuration. Nothing until all that it names exists. */
export function configurationOf(
  cluster: AwsCluster,
  edge: Edge,
  name: string,
  { posts, floating }: Survey,
  connection: Connection | undefined,
): Stored | undefined {
  const side = edge.sides.find((one) => one.side === name);
  const interfaceId = posts.find((post) => post.side === name)?.link?.id;
  if (!side || !interfaceId || !floating || !connection || !cluster.edgeAgent) return undefined;
  const api = { ...connection.internal, ca: connection.api.access.credentials.ca };
  const facts = { agent: cluster.edgeAgent, interfaceId, publicAddress: floating.ip, api };
  return { key: configurationKey(cluster, edge, side), text: edgeConfiguration(cluster, edge, side, facts) };
}

export async function storeAgent({ bucket }: AwsSession, { edgeAgent }: AwsCluster): Promise<void> {
  if ((await bucket.keys()).includes(AGENT_FOLDER + edgeAgent)) return;
  const { content, digest } = await agentBundle();
  await bucket.write(AGENT_FOLDER + digest, content);
}

/** Removes what belonged to edges, machines and agents that are gone. The bucket itself goes with the last edge. */
export async function prune({ bucket, aws }: AwsSession, cluster: AwsCluster): Promise<void> {
  const { edges, edgeAgent, names } = cluster;
  if (edges.length > 0) {
    const wanted = [
      AGENT_FOLDER + edgeAgent,
      ...edges.flatMap((edge) => edge.sides.map((side) => configurationKey(cluster, edge, side))),
    ];
    for (const key of await bucket.keys()) if (!wanted.includes(key)) await bucket.remove(key);
  }
  if (cluster.eks) return;
  const parameters = new Parameters(aws);
  const tokens = await parameters.list(names.edgeTokenFolder);
  await parameters.remove(
    tokens.filter((path) => !edges.some(({ name }) => path === `${names.edgeTokenFolder}/${name}`)),
  );
}
