import type { AwsCluster, KubeadmCluster } from "../../cluster/model.js";
import type { Files } from "../../format/files.js";
import { ClusterWaiter } from "./cluster-waiter.js";
import type { AwsContext } from "./context.js";
import { EdgeAgents } from "./edges/agents.js";
import { Workspace } from "./infrastructure/workspace.js";
import { ControlPlaneUpgrade } from "./kubeadm/upgrade.js";
import { PodRoles } from "./pod-roles/pod-roles.js";
import { AutoscalerPause } from "./pools/autoscaler-pause.js";
import { WorkerNodes } from "./pools/nodes.js";

/** What the phases act through, besides AWS's APIs. A world supplies these. */
export interface AwsDrivers {
  readonly waiter: ClusterWaiter;
  readonly workers: WorkerNodes;
  readonly autoscaler: AutoscalerPause;
  readonly edgeAgents: EdgeAgents;
  readonly podRoles: PodRoles;
  controlPlaneUpgrade(cluster: KubeadmCluster): ControlPlaneUpgrade;
  openWorkspace(module: Files): Promise<Workspace>;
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
    autoscaler: new AutoscalerPause(context, cluster),
    edgeAgents: new EdgeAgents(context, cluster),
    controlPlaneUpgrade: (kubeadm) => new ControlPlaneUpgrade(context, kubeadm, waiter),
    openWorkspace: (module) => Workspace.open(context.session, cluster, module),
    podRoles: new PodRoles(context.session, cluster),
  };
}
