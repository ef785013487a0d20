import { nodesOf, type TalosCluster, type TalosNode } from "../../../cluster/talos/model.js";
import { domainOf, imageVolumeOf, installerOf, ROOT_DISK } from "../../../cluster/talos/names.js";
import { element, printElement } from "../../../format/xml.js";
import * as xml from "../../../render/talos/libvirt.js";
import { poolOf, type Survey, survey } from "../../../tools/libvirt/survey.js";
import type { Virsh } from "../../../tools/libvirt/virsh.js";
import { poll } from "../../../tools/poll.js";
import type { DiskImage } from "../../../tools/talos/images.js";
import type { TalosSession } from "../context.js";
import { dhcpEdits, differences, growing, lacksRoot, needsImage, surplusVolumes, volumesOf } from "./plan.js";

/** Changes a cluster's machines on libvirt. Each part looks first, so it can be run again after a kill. */
export class Machines {
  readonly #session: TalosSession;
  readonly #cluster: TalosCluster;
  readonly #virsh: Virsh;
  readonly #image: DiskImage | undefined;

  constructor(session: TalosSession, cluster: TalosCluster, image?: DiskImage) {
    this.#session = session;
    this.#cluster = cluster;
    this.#virsh = session.virsh;
    this.#image = image;
  }

  survey(): Promise<Survey> {
    return survey(this.#virsh, this.#cluster);
  }

  /** Makes and starts what is missing. A domain that runs takes its new shape only at its next start. */
  async create(): Promise<void> {
    await this.#share(await this.survey());
    const found = await this.survey();
    const nodes = nodesOf(this.#cluster);
    if (needsImage(this.#session, this.#cluster, found)) await this.#upload(found);
    for (const node of nodes) {
      const name = domainOf(this.#cluster.name, node.name);
      const domain = found.domains.get(name);
      let state = domain?.state ?? "shut off";
      if (lacksRoot(this.#cluster, node, found)) {
        // It may still be running, from a file that has been deleted.
        if (state !== "shut off") await this.#virsh.run("destroy", name);
        state = "shut off";
        await this.#session.rememberNode(node.name, {
          configuration: undefined,
          installer: installerOf(this.#cluster.talos),
        });
      }
      await this.#makeVolumes(node, found);
      if (!domain || differences(this.#cluster, node, domain.defined).length > 0)
        await this.#virsh.give(xml.domain(this.#cluster, node, this.#placement(found)), "define", "--validate");
      if (!domain?.autostart) await this.#virsh.run("autostart", name);
      if (state === "paused") await this.#virsh.run("resume", name);
      else if (state === "shut off") await this.start(node, found);
    }
  }

  /** Its disks grow first, which they cannot while it runs. */
  async start(node: TalosNode, found: Survey): Promise<void> {
    for (const { name, disk } of growing(this.#cluster, node, found))
      await this.#virsh.run("vol-resize", name, `${disk.size.mebibytes}MiB`, `--pool=${poolOf(this.#cluster)}`);
    await this.#virsh.run("start", domainOf(this.#cluster.name, node.name));
    this.#report(`Started ${node.name}`);
  }

  async isOff(node: string): Promise<boolean> {
    return (await this.#virsh.run("domstate", domainOf(this.#cluster.name, node))).trim() === "shut off";
  }

  /** As with its power button, and after `seconds` without asking. */
  async stop(node: string, seconds: number): Promise<void> {
    if (!(await this.isOff(node))) await this.#virsh.run("shutdown", domainOf(this.#cluster.name, node));
    const options = { milliseconds: seconds * 1000, interval: 1000, signal: this.#session.run.signal };
    await poll(async () => (await this.isOff(node)) || undefined, options);
    await this.cut(node);
  }

  /** As if its power were cut. */
  async cut(node: string): Promise<void> {
    if (!(await this.isOff(node))) await this.#virsh.run("destroy", domainOf(this.#cluster.name, node));
  }

  /** Only if it has the cluster's mark. */
  async remove(node: string, found: Survey): Promise<void> {
    const name = domainOf(this.#cluster.name, node);
    if (found.domains.get(name)?.owner !== this.#session.owner) return;
    await this.cut(node);
    await this.#virsh.run("undefine", name, "--nvram", "--managed-save", "--snapshots-metadata");
    this.#report(`Deleted ${node}`);
  }

  async removeVolumes(names: readonly string[]): Promise<void> {
    for (const name of names) await this.#virsh.run("vol-delete", name, poolOf(this.#cluster));
    const { volumes, uploaded } = this.#session.talos;
    const kept = (name: string): boolean => !names.includes(name);
    await this.#session.remember({ volumes: volumes.filter(kept), uploaded: uploaded.filter(kept) });
  }

  async prune(): Promise<void> {
    await this.removeVolumes(surplusVolumes(this.#session, this.#cluster, await this.survey()));
  }

  #placement({ pool, kvm, volumes }: Survey): xml.Placement {
    const image = this.#image ?? volumes.get(imageVolumeOf(this.#cluster.name, this.#cluster.talos.digest));
    const folder = pool?.folder ?? xml.usualPlacement(this.#cluster).folder;
    return { folder, kvm, imageFormat: image?.format ?? "qcow2", owner: this.#session.owner };
  }

  async #share(found: Survey): Promise<void> {
    const { name, storagePool } = this.#cluster.libvirt;
    const { network, pool } = found;
    const placement = this.#placement(found);
    if (!this.#cluster.network.bridge) {
      if (!network) await this.#virsh.give(xml.network(this.#cluster, placement), "net-define");
      if (!network?.autostart) await this.#virsh.run("net-autostart", name);
      if (!network?.active) await this.#virsh.run("net-start", name);
      for (const action of ["delete", "add"] as const) {
        const { reservations = [], ranges = [] } = network ? dhcpEdits(this.#cluster, network)[action] : {};
        for (const one of [...reservations.map(xml.reservation), ...ranges.map((range) => element("range", range))])
          await this.#virsh.run(
            "net-update",
            name,
            action,
            `ip-dhcp-${one.name}`,
            printElement(one),
            "--live",
            "--config",
          );
      }
    }
    if (storagePool) return;
    if (!pool) await this.#virsh.give(xml.pool(name, placement.folder), "pool-define");
    if (!pool?.autostart) await this.#virsh.run("pool-autostart", name);
    if (!pool?.active) await this.#virsh.run("pool-start", name, "--build");
  }

  async #upload({ volumes }: Survey): Promise<void> {
    const name = imageVolumeOf(this.#cluster.name, this.#cluster.talos.digest);
    const pool = poolOf(this.#cluster);

    const { path, bytes } =
      this.#image ??
      (await this.#session.world.guests.images.obtain(this.#cluster.talos, this.#session.project.folder));
    if (volumes.has(name)) await this.#virsh.run("vol-delete", name, pool);
    this.#session.run.emit({ type: "waiting", message: "Copying the Talos image to the host" });
    await this.#virsh.run("vol-create-as", pool, name, `${bytes}B`, "--format=raw", "--allocation=0");
    await this.#virsh.run("vol-upload", name, path, `--pool=${pool}`);
    await this.#session.remember({ uploaded: [...new Set([...this.#session.talos.uploaded, name])] });
  }

  async #makeVolumes(node: TalosNode, found: Survey): Promise<void> {
    for (const { name, disk } of volumesOf(this.#cluster, node)) {
      if (found.volumes.has(name)) continue;
      await this.#virsh.give(
        xml.volume(this.#cluster, node.name, disk, this.#placement(found)),
        "vol-create",
        poolOf(this.#cluster),
      );
      if (disk.name !== ROOT_DISK) this.#report(`Created the disk ${disk.name} of ${node.name}`);
    }
  }

  #report(message: string): void {
    this.#session.run.emit({ type: "progress", message });
  }
}
