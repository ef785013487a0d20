import type { AwsCluster } from "../../cluster/model.js";
import { BOOT_ANNOTATION } from "../../cluster/names.js";
import type { MachineGroups, MachineStatus } from "../../engine/health.js";
import type { Machine } from "../../tools/aws/instances.js";
import type { Node } from "../../tools/kubernetes.js";

/** On kubeadm, a node's name is its instance id, even before the cloud controller has set the provider id. */
const instanceOf = ({ metadata, spec }: Node): string => spec?.providerID?.split("/").at(-1) ?? metadata.name;

export const nodesByInstance = (nodes: readonly Node[]): Map<string, Node> =>
  new Map(nodes.map((node) => [instanceOf(node), node]));

export function matchInstancesToNodes(
  cluster: AwsCluster,
  machines: readonly Machine[],
  nodes: readonly Node[],
): MachineGroups {
  const byInstance = nodesByInstance(nodes);
  const statuses = machines.map((machine) => statusOf(machine, byInstance.get(machine.id)));
  const size = cluster.controlPlane?.members.length ?? 0;
  // A pool that has left the file still has instances until the next `up`.
  const names = new Set([...cluster.pools.map(({ name }) => name), ...machines.flatMap(({ pool }) => pool ?? [])]);
  return {
    controlPlane: { name: "control plane", min: size, max: size, instances: statuses.filter(({ member }) => member) },
    pools: [...names].map((name) => {
      const { min = 0, max = 0 } = cluster.pools.find((pool) => pool.name === name) ?? {};
      return { name, min, max, instances: statuses.filter(({ pool }) => pool === name) };
    }),
  };
}

export function statusOf(machine: Machine, node: Node | undefined): MachineStatus {
  if (!node) return { ...machine, node: "absent", ready: false };
  const boot = node.metadata.annotations?.[BOOT_ANNOTATION];
  const condition = node.status?.conditions?.find(({ type }) => type === "Ready");
  const ready = condition?.status === "True";
  const known = { ...machine, nodeName: node.metadata.name, cordoned: node.spec?.unschedulable };
  if (boot?.startsWith("failed")) return { ...known, node: "failed", ready, reason: boot.replace(/^failed:? */, "") };
  return { ...known, node: boot ? "joined" : "booting", ready, reason: ready ? undefined : condition?.message };
}
