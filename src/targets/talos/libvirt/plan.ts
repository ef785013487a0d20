import { nodesOf, type TalosCluster, type TalosNode } from "../../../cluster/talos/model.js";
import { domainOf, imageVolumeOf, ROOT_DISK, volumeOf } from "../../../cluster/talos/names.js";
import { addressText } from "../../../config/cidr.js";
import { formatPath } from "../../../config/diagnostic.js";
import { Size } from "../../../config/size.js";
import type { Change } from "../../../engine/events.js";
import { KeelsonError } from "../../../errors.js";
import type { Network, Shape, Survey } from "../../../tools/libvirt/survey.js";
import { counted } from "../../../words.js";
import { keepsMajority } from "../../aws/infrastructure/data-loss.js";
import type { TalosSession } from "../context.js";

export function volumesOf(
  cluster: TalosCluster,
  node: TalosNode,
): { name: string; disk: TalosNode["group"]["disks"][number] }[] {
  return node.group.disks.map((disk) => ({ name: volumeOf(cluster.name, node.name, disk.name), disk }));
}

export function lacksRoot(cluster: TalosCluster, node: TalosNode, found: Survey | undefined): boolean {
  return found !== undefined && !found.volumes.has(volumeOf(cluster.name, node.name, ROOT_DISK));
}

/** How a domain differs from what its node should be. */
export function differences(cluster: TalosCluster, node: TalosNode, shape: Shape): string[] {
  const { cpus, memory } = node.group;
  const disks = volumesOf(cluster, node).map(({ name }) => name);
  return [
    ...(shape.cpus === cpus ? [] : [`${shape.cpus} to ${counted(cpus, "CPU")}`]),
    ...(shape.memory === memory.mebibytes ? [] : [`${new Size(shape.memory)} to ${memory} of memory`]),
    ...(String(shape.disks) === String(disks) ? [] : ["disks"]),
    ...(shape.mac === node.mac ? [] : ["interface"]),
  ];
}

export function growing(cluster: TalosCluster, node: TalosNode, { volumes }: Survey): ReturnType<typeof volumesOf> {
  return volumesOf(cluster, node).filter(
    ({ name, disk }) => (volumes.get(name)?.capacity ?? Infinity) < disk.size.mebibytes,
  );
}

/** What DHCP has and should not, and the reverse. */
export function dhcpEdits(
  cluster: TalosCluster,
  network: Network,
): Record<"add" | "delete", Pick<Network, "reservations" | "ranges">> {
  const { dynamic } = cluster.network;
  const wanted = {
    reservations: nodesOf(cluster).map(({ mac, address }) => ({ mac, address })),
    ranges: dynamic ? [{ start: addressText(dynamic.first), end: addressText(dynamic.last) }] : [],
  };
  const without = <T>(some: readonly T[], others: readonly T[]): T[] =>
    some.filter((one) => !others.some((other) => JSON.stringify(other) === JSON.stringify(one)));
  const beyond = (a: Pick<Network, "reservations" | "ranges">, b: typeof a): typeof a => ({
    reservations: without(a.reservations, b.reservations),
    ranges: without(a.ranges, b.ranges),
  });
  return { add: beyond(wanted, network), delete: beyond(network, wanted) };
}

/** The cluster's volumes that no node needs. An image goes with the last disk that it backs. */
export function surplusVolumes(session: TalosSession, cluster: TalosCluster, { volumes }: Survey): string[] {
  const wanted = nodesOf(cluster).flatMap((node) => volumesOf(cluster, node).map(({ name }) => name));
  const images = [
    imageVolumeOf(cluster.name, cluster.talos.digest),
    ...wanted.map((name) => volumes.get(name)?.backing),
  ];
  return (session.record?.talos?.volumes ?? []).filter(
    (name) => volumes.has(name) && ![...wanted, ...images].includes(name),
  );
}

/** Whether a disk is to be made from an image that the host lacks. */
export function needsImage({ record }: TalosSession, cluster: TalosCluster, found: Survey): boolean {
  const image = imageVolumeOf(cluster.name, cluster.talos.digest);
  const isThere = found.volumes.has(image) && record?.talos?.uploaded.includes(image);
  return !isThere && nodesOf(cluster).some((node) => lacksRoot(cluster, node, found));
}

/** What brings libvirt in line with the cluster. */
export function planMachines(session: TalosSession, cluster: TalosCluster, found: Survey): Change[] {
  refuseNamesakes(session, cluster, found);
  const nodes = nodesOf(cluster);
  const image = imageVolumeOf(cluster.name, cluster.talos.digest);

  const gone = [...found.domains].filter(
    ([name, { owner }]) => owner === session.owner && !nodes.some((node) => domainOf(cluster.name, node.name) === name),
  );
  return [
    ...planShared(cluster, found),
    ...(needsImage(session, cluster, found)
      ? [{ address: `volume.${image}`, action: "create", attributes: [`Talos ${cluster.talos.version}`] } as const]
      : []),
    ...nodes.flatMap((node) => [
      ...planVolumes(session, cluster, node, found),
      ...planDomain(session, cluster, node, found),
    ]),
    ...gone.map(([name]): Change => ({ address: `domain.${name}`, action: "delete" })),
    ...surplusVolumes(session, cluster, found).map((name): Change => {
      const holdsData = name.endsWith(".qcow2") && !name.endsWith(`.${ROOT_DISK}.qcow2`);
      return { address: `volume.${name}`, action: "delete", ...(holdsData && { loses: "the data on that disk" }) };
    }),
  ];
}

function planShared(cluster: TalosCluster, { network, pool, domains }: Survey): Change[] {
  const { name, storagePool } = cluster.libvirt;
  // Its volumes cannot be listed, and would seem to be lost.
  if (pool && !pool.active && domains.size > 0 && !storagePool)
    throw new KeelsonError(`The storage pool ${name} is not started`, `Run \`virsh pool-start ${name}\`.`);
  const change = (
    kind: string,
    held: { active: boolean; autostart: boolean } | undefined,
    more: string[],
  ): Change[] => {
    const address = `${kind}.${name}`;
    if (!held) return [{ address, action: "create" }];
    const attributes = [...(held.active ? [] : ["start"]), ...(held.autostart ? [] : ["autostart"]), ...more];
    return attributes.length > 0
      ? [{ address, action: "update", attributes, ...(!held.active && { drift: true }) }]
      : [];
  };
  const edits = Object.values(network ? dhcpEdits(cluster, network) : {}).flatMap((side) => Object.values(side).flat());
  return [
    ...(cluster.network.bridge ? [] : change("network", network, edits.length > 0 ? ["DHCP"] : [])),
    ...(storagePool ? [] : change("pool", pool, [])),
  ];
}

function planVolumes(session: TalosSession, cluster: TalosCluster, node: TalosNode, found: Survey): Change[] {
  const { talos, founded } = session.record ?? {};
  const served = talos?.nodes[node.name]?.configuration !== undefined;
  return volumesOf(cluster, node).flatMap(({ name, disk }): Change[] => {
    const address = `volume.${name}`;
    const has = found.volumes.get(name)?.capacity;
    if (has === undefined) {
      const created: Change = { address, action: "create", attributes: [String(disk.size)] };
      if (disk.name !== ROOT_DISK) {
        const wasThere = found.domains.get(domainOf(cluster.name, node.name))?.defined.disks.includes(name);
        return [wasThere ? { ...created, drift: true, loses: "the data on that disk, whose file is gone" } : created];
      }
      const isMember = served && founded && node.group.role === "control-plane";
      return [{ ...created, ...(served && { drift: true }), ...(isMember && { loses: "an etcd member" }) }];
    }
    if (has > disk.size.mebibytes) {
      const message = `${formatPath(disk.path)} is ${disk.size}, and the disk of ${node.name} has ${new Size(has)}`;
      throw new KeelsonError(
        message,
        `A disk cannot shrink. Write ${new Size(has)} again, or add a pool in this one's place.`,
      );
    }
    return has < disk.size.mebibytes
      ? [{ address, action: "update", attributes: [`${new Size(has)} to ${disk.size}`] }]
      : [];
  });
}

function planDomain(session: TalosSession, cluster: TalosCluster, node: TalosNode, found: Survey): Change[] {
  const address = `domain.${domainOf(cluster.name, node.name)}`;
  const domain = found.domains.get(domainOf(cluster.name, node.name));
  const served = session.record?.talos?.nodes[node.name]?.configuration !== undefined;
  if (!domain) return [{ address, action: "create", attributes: [node.address], ...(served && { drift: true }) }];
  const running = domain.state === "running";
  const restarts = differences(cluster, node, domain.live).length + growing(cluster, node, found).length > 0;
  const attributes = [
    ...new Set([domain.live, domain.defined].flatMap((shape) => differences(cluster, node, shape))),
    ...(running ? (restarts ? ["restart"] : []) : [`is ${domain.state}: start`]),
    ...(domain.autostart ? [] : ["autostart"]),
  ];
  return attributes.length > 0 ? [{ address, action: "update", attributes, ...(!running && { drift: true }) }] : [];
}

/** A volume or a pool can carry no mark, so the record lists those that are the cluster's. */
function refuseNamesakes({ owner, record }: TalosSession, cluster: TalosCluster, found: Survey): void {
  const { name, storagePool } = cluster.libvirt;
  const nodes = nodesOf(cluster);
  const volumes = [
    imageVolumeOf(cluster.name, cluster.talos.digest),
    ...nodes.flatMap((node) => volumesOf(cluster, node).map((volume) => volume.name)),
  ];
  const domains = nodes.map((node) => domainOf(cluster.name, node.name)).filter((one) => found.domains.has(one));
  const foreign = [
    ...(found.network && found.network.owner !== owner ? [`network ${name}`] : []),
    ...(found.pool && !storagePool && !record ? [`pool ${name}`] : []),
    ...domains.filter((one) => found.domains.get(one)?.owner !== owner).map((one) => `domain ${one}`),
    ...volumes
      .filter((one) => found.volumes.has(one) && !record?.talos?.volumes.includes(one))
      .map((one) => `volume ${one}`),
  ];
  if (foreign.length === 0) return;
  throw new KeelsonError(
    `The host has these already, and this state did not make them:\n  ${foreign.join("\n  ")}`,
    "Restore the state that made them, or give this cluster another name.",
  );
}

/** With no majority left, a new member could not join, and none may bootstrap again. */
export function refuseLostEtcd(session: TalosSession, cluster: TalosCluster, found: Survey | undefined): void {
  const members = Object.entries(session.record?.talos?.nodes ?? {}).filter(
    ([, { controlPlane, configuration }]) => controlPlane && configuration,
  );
  const lost = members.filter(([name]) => found && !found.volumes.has(volumeOf(cluster.name, name, ROOT_DISK)));
  if (!session.record?.founded || lost.length === 0 || keepsMajority(lost.length, members.length)) return;
  throw new KeelsonError(
    `The disks of ${lost.length} of etcd's ${counted(members.length, "member")} are gone, so the cluster has not survived`,
    "`keelson restore` brings it back from a backup. To start over with an empty cluster, run `keelson down` and then `keelson up`.",
  );
}
