import type { GuestGroup } from "../../cluster/talos/model.js";
import { domainOf } from "../../cluster/talos/names.js";
import { isReady } from "../../kubernetes/drain.js";
import type { Node } from "../../tools/kubernetes.js";
import { counted } from "../../words.js";
import type { GroupStatus, MachineStatus, RollCall } from "../aws/instances.js";
import type { TalosSession } from "./context.js";

/** Matches domains with nodes. */
export async function guestRollCall(session: TalosSession, nodes: readonly Node[]): Promise<RollCall> {
  const cluster = session.asBuilt();
  const found = await session.survey(cluster);
  const statusOf = (group: GuestGroup): GroupStatus => {
    const instances = group.members.flatMap(({ name, number, address }): MachineStatus[] => {
      const domain = found?.domains.get(domainOf(cluster.name, name));
      if (domain?.owner !== session.owner) return [];
      const node = nodes.find(({ metadata }) => metadata.name === name);
      const machine = {
        id: name,
        ...(group.role === "worker" ? { pool: group.name } : { member: number }),
        state: domain.state,
        type: `${counted(domain.live.cpus, "CPU")}, ${domain.live.memory}Mi`,
        zone: session.host,
        privateIp: address,
        spot: false,
      };
      return [{ ...machine, node: node ? "joined" : "absent", nodeName: node && name, ready: isReady(node) }];
    });
    const size = group.members.length;
    return { name: group.role === "worker" ? group.name : "control plane", min: size, max: size, instances };
  };
  return { controlPlane: statusOf(cluster.controlPlane), pools: cluster.pools.map(statusOf) };
}
