import type { GuestGroup } from "../../cluster/talos/model.js";
import type { GroupStatus, MachineStatus } from "../../engine/health.js";
import type { Observation } from "../../engine/target.js";
import { isReady } from "../../kubernetes/drain.js";
import type { Node } from "../../tools/kubernetes.js";
import type { TalosContext } from "./context.js";
import { Etcd } from "./etcd.js";
import type { Host } from "./hypervisor.js";

export function observe(context: TalosContext, host: Host, nodes: readonly Node[]): Observation {
  const { controlPlane, pools } = context.deployed();
  const statusOf = (group: GuestGroup): GroupStatus => {
    const instances = group.members.flatMap(({ name, number, address }): MachineStatus[] => {
      const machine = host.machineOf(name);
      if (!machine) return [];
      const node = nodes.find(({ metadata }) => metadata.name === name);
      const role = group.role === "worker" ? { pool: group.name } : { member: number };
      const place = { id: name, ...role, ...machine, zone: context.host, privateIp: address, spot: false };
      if (!node) return [{ ...place, node: "absent", ready: false }];
      return [{ ...place, node: "joined", nodeName: name, ready: isReady(node), cordoned: node.spec?.unschedulable }];
    });
    const size = group.members.length;
    return { name: group.role === "worker" ? group.name : "control plane", min: size, max: size, instances };
  };
  return {
    controlPlane: statusOf(controlPlane),
    pools: pools.map(statusOf),
    etcd: { members: () => new Etcd(context).members() },
    probes: [],
  };
}
