import type { GroupStatus, MachineStatus } from "../../../engine/health.js";
import { isLeaving, SCALING_MS } from "../../../kubernetes/scaling-nodes.js";
import type { Node } from "../../../tools/kubernetes.js";

const serves = ({ node, ready }: MachineStatus): boolean => node === "joined" && ready;

/** Marks the instances that an autoscaler is adding to a pool, or removing from it. The pool must have its minimum. */
export function withScaling(pool: GroupStatus, nodes: ReadonlyMap<string, Node>, now: number): GroupStatus {
  if (pool.min === pool.max || pool.instances.filter(serves).length < pool.min) return pool;
  const instances = pool.instances.map((machine): MachineStatus => {
    if (isLeaving(nodes.get(machine.id), now)) return { ...machine, scaling: "leaving" };
    const isNew = now - Date.parse(machine.launchedAt ?? "") < SCALING_MS;
    return isNew && !serves(machine) && machine.node !== "failed" ? { ...machine, scaling: "joining" } : machine;
  });
  return { ...pool, instances };
}
