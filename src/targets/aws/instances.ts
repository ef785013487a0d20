import type { AwsCluster } from "../../cluster/model.js";
import { BOOT_ANNOTATION } from "../../cluster/names.js";
import type { Machine } from "../../tools/aws/instances.js";
import type { Node } from "../../tools/kubernetes.js";

/** An instance, with what Kubernetes knows of it. */
export interface MachineStatus extends Machine {
  /** `booting` has joined, and is running its `postBoot` steps. */
  readonly node: "absent" | "booting" | "failed" | "joined";
  readonly nodeName?: string;
  readonly ready: boolean;
  /** Why its boot failed, or else why it is not ready. */
  readonly reason?: string;
}

export interface GroupStatus {
  readonly name: string;
  readonly min: number;
  readonly max: number;
  readonly instances: readonly MachineStatus[];
}

export interface RollCall {
  readonly controlPlane: GroupStatus;
  readonly pools: GroupStatus[];
}

/** On kubeadm it is also the node's name. */
export const instanceOf = ({ metadata, spec }: Node): string => spec?.providerID?.split("/").at(-1) ?? metadata.name;

/** Matches instances with nodes. */
export function rollCall(cluster: AwsCluster, machines: readonly Machine[], nodes: readonly Node[]): RollCall {
  const byName = new Map(nodes.map((node) => [instanceOf(node), node]));
  const statuses = machines.map((machine) => statusOf(machine, byName.get(machine.id)));
  const size = cluster.controlPlane?.members.length ?? 0;
  // A pool that was taken out of the file still has machines until the next `up`.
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
  const known = { ...machine, nodeName: node.metadata.name };
  if (boot?.startsWith("failed")) return { ...known, node: "failed", ready, reason: boot.replace(/^failed:? */, "") };
  return { ...known, node: boot ? "joined" : "booting", ready, reason: ready ? undefined : condition?.message };
}

export function describeMachine({ id, pool, member, edge, side }: Machine): string {
  if (edge) return `${id} (edge ${edge}.${side})`;
  return `${id} (${pool === undefined ? `control plane ${member}` : `pool ${pool}`})`;
}
