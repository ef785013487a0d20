import type { AwsCluster, KubeadmCluster } from "../../cluster/model.js";
import type { Files } from "../../format/files.js";
import type { KubernetesApi } from "../../tools/kubernetes.js";
import { ClusterWaiter } from "./cluster-waiter.js";
import type { AwsContext } from "./context.js";
import { EdgeAgents } from "./edges/agents.js";
import { giveOperatorItsRole } from "./eks/pod-identity.js";
import { Workspace } from "./infrastructure/workspace.js";
import { ControlPlaneUpgrade } from "./kubeadm/upgrade.js";
import { WorkerNodes } from "./pools/nodes.js";

/** What the phases act through, besides AWS's APIs. A world supplies these. */
export interface AwsDrivers {
  readonly waiter: ClusterWaiter;
  readonly workers: WorkerNodes;
  readonly edgeAgents: EdgeAgents;
  controlPlaneUpgrade(cluster: KubeadmCluster): ControlPlaneUpgrade;
  openWorkspace(module: Files): Promise<Workspace>;
  giveOperatorItsRole(api: KubernetesApi): Promise<void>;
}

export type DriverFactory = (context: AwsContext, cluster: AwsCluster) => AwsDrivers;

export function awsDrivers(
  context: AwsContext,
  cluster: AwsCluster,
  waiter = new ClusterWaiter(context, cluster),
): AwsDrivers {
  return {
    waiter,
    workers: new WorkerNodes(context, cluster, waiter),
    edgeAgents: new EdgeAgents(context, cluster),
    controlPlaneUpgrade: (kubeadm) => new ControlPlaneUpgrade(context, kubeadm, waiter),
    openWorkspace: (module) => Workspace.open(context.session, cluster, module),
    giveOperatorItsRole: (api) => giveOperatorItsRole(context.session, api),
  };
}
