/** What Keelson keeps in the edges' bucket: the agent, and a configuration for each instance. */
import type { AwsCluster, Edge } from "../../../cluster/model.js";
import { AGENT_FOLDER } from "../../../cluster/names.js";
import type { Connection } from "../../../engine/target.js";
import { configurationKey } from "../../../render/boot/edge.js";
import { edgeConfiguration } from "../../../render/edge/edges.js";
import { agentBundle } from "../../../tools/bundles.js";
import type { AwsContext } from "../context.js";
import type { EdgeState } from "./pair.js";

export interface EdgeConfiguration {
  readonly key: string;
  readonly text: string;
}

/** One instance's configuration. Gives nothing until the interface, the address and the API that it names exist. */
export function configurationOf(
  cluster: AwsCluster,
  edge: Edge,
  sideName: string,
  { instances, floating }: EdgeState,
  connection: Connection | undefined,
): EdgeConfiguration | undefined {
  const side = edge.sides.find((one) => one.side === sideName);
  const interfaceId = instances.find((one) => one.side === sideName)?.networkInterface?.id;
  if (!side || !interfaceId || !floating || !connection || !cluster.edgeAgent) return undefined;
  const api = { ...connection.internal, ca: connection.api.access.credentials.ca };
  const facts = { agent: cluster.edgeAgent, interfaceId, publicAddress: floating.ip, api };
  return { key: configurationKey(cluster, edge, side), text: edgeConfiguration(cluster, edge, side, facts) };
}

export async function storeAgent({ edgeBucket }: AwsContext, { edgeAgent }: AwsCluster): Promise<void> {
  if ((await edgeBucket.keys()).includes(AGENT_FOLDER + edgeAgent)) return;
  const { content, digest } = await agentBundle();
  await edgeBucket.write(AGENT_FOLDER + digest, content);
}

/** Deletes the configurations, agents and tokens that no edge uses. OpenTofu deletes the bucket with the last edge. */
export async function pruneStore({ edgeBucket, services }: AwsContext, cluster: AwsCluster): Promise<void> {
  const { edges, edgeAgent, names } = cluster;
  if (edges.length > 0) {
    const used = [
      AGENT_FOLDER + edgeAgent,
      ...edges.flatMap((edge) => edge.sides.map((side) => configurationKey(cluster, edge, side))),
    ];
    for (const key of await edgeBucket.keys()) if (!used.includes(key)) await edgeBucket.remove(key);
  }
  if (cluster.eks) return;
  const tokens = await services.parameters.list(names.edgeTokenFolder);
  await services.parameters.remove(
    tokens.filter((path) => !edges.some(({ name }) => path === `${names.edgeTokenFolder}/${name}`)),
  );
}
