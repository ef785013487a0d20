import { nodesOf, type TalosCluster } from "../../cluster/talos/model.js";
import type { Files } from "../../format/files.js";
import { type Element, printXml } from "../../format/xml.js";
import { domain, network, pool, usualPlacement, volume } from "./libvirt.js";
import { nodePatch } from "./patch.js";

/** Renders the libvirt XML and each node's Talos patch. */
export function renderTalos(cluster: TalosCluster): Files {
  const placement = usualPlacement(cluster);
  const { name, storagePool } = cluster.libvirt;
  const files = new Map<string, string>();
  const add = (file: string, root: Element): unknown => files.set(`libvirt/${file}.xml`, printXml(root));
  if (!cluster.network.bridge) add("network", network(cluster, placement));
  if (!storagePool) add("pool", pool(name, placement.folder));
  for (const node of nodesOf(cluster)) {
    for (const disk of node.group.disks)
      add(`volume-${node.name}.${disk.name}`, volume(cluster, node.name, disk, placement));
    add(`domain-${node.name}`, domain(cluster, node, placement));
    files.set(`talos/${node.name}.yaml`, nodePatch(cluster, node));
  }
  return files;
}
