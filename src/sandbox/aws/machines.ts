import type { AwsCluster } from "../../cluster/model.js";
import type { RunOptions } from "../../engine/events.js";
import type { AwsWorld } from "../../engine/world.js";
import { shellQuote } from "../../format/shell.js";
import type { KeyPair } from "../../state/record.js";
import { Eks } from "../../tools/aws/eks.js";
import { Parameters } from "../../tools/aws/parameters.js";
import type { Environment } from "../../tools/folders.js";
import type { ApiPrograms, ApiServer } from "../api/server.js";
import { type EdgeGround, edgeObstacle } from "../labs/edges/client.js";
import type { Lab } from "../labs/nodes/client.js";
import { buildOf } from "../labs/nodes/image/image.js";
import { runOn } from "../labs/shared/network.js";
import type { Cloud } from "./cloud.js";
import { eksFounder } from "./eks.js";
import { kubeadmFounder, publishEdgeTokens } from "./kubeadm.js";

const NO_MACHINES = "Without --nodes the sandbox boots no machines, so no node joins";

/** The lab starts each as soon as it exists, as EC2 does. */
export function bootedMachines(lab: Lab): AwsWorld["machines"] {
  return {
    lacking: { images: "The lab has no route to a registry" },
    start: () => Promise.resolve(),
    startEdges: () => Promise.resolve(),
    buildOf: (version) => buildOf(version) ?? version,
    bootLog: (_, id) => lab.console(id),
    run: (_, id, command, signal) => runOn(lab.onMachine(id), command, signal),
    commands: (id) => {
      const enter = lab
        .onMachine(id)
        ?.map((word) => (/^[\w.,:=/-]+$/.test(word) ? word : shellQuote(word)))
        .join(" ");
      return enter ? { shell: `${enter} bash -l`, end: `${enter} systemctl poweroff` } : undefined;
    },
  };
}

interface StandIns {
  readonly cloud: Cloud;
  readonly server: ApiServer;
  readonly edges: EdgeGround;
  apiPrograms(): Promise<ApiPrograms>;
  /** Why those cannot be had. */
  readonly noApi: string | undefined;
  readonly noNodes: string | undefined;
  readonly eksCa: KeyPair | undefined;
  readonly env: Environment;
  readonly options: RunOptions;
}

export type StandInMachines = AwsWorld["machines"] & {
  /** Starts the API server in the background, before the instances exist. */
  startEarly(cluster: AwsCluster): Promise<void>;
};

/** No node boots. An API server runs on loopback, and the edges in namespaces. */
export function standInMachines({
  cloud,
  server,
  edges,
  apiPrograms,
  noApi,
  noNodes,
  eksCa,
  env,
  options,
}: StandIns): StandInMachines {
  const { signal } = options;
  const access = ({ aws }: AwsCluster) => ({ ...cloud.sdkSettings, region: aws.region });
  const lacking = { nodes: noNodes ?? NO_MACHINES, images: NO_MACHINES, api: noApi, edges: noApi ?? edgeObstacle() };
  const startApi = async (cluster: AwsCluster, how: "start" | "startEarly"): Promise<void> => {
    if (noApi || !eksCa) return;
    const api = await apiPrograms();
    const founder =
      cluster.distribution === "eks"
        ? eksFounder(new Eks(access(cluster), cluster.name), eksCa, `${cloud.url}/_keelson/authenticate`)
        : kubeadmFounder(cluster, new Parameters(access(cluster)), { program: api.kubeadm, env, signal });
    await server[how](founder, cluster.network.services, api, signal);
  };
  return {
    lacking,
    start: (cluster) => startApi(cluster, "start"),
    startEarly: (cluster) => startApi(cluster, "startEarly"),
    async startEdges(cluster) {
      if (cluster.controlPlane) await publishEdgeTokens(cluster, new Parameters(access(cluster)), server.address);
      if (!lacking.edges) await edges.start(cluster, { cloudPort: cloud.port, apiPort: server.address.port }, options);
    },
    buildOf: (version) => version,
    bootLog: (_, id) => edges.console(id),
    run: (_, id, command, interrupt) => edges.run(id, command, interrupt),
    commands: () => undefined,
  };
}
