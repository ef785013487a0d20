import { statfs } from "node:fs/promises";
import { dirname } from "node:path";
import { execa } from "execa";
import type { HostFacts } from "../../checks/talos/host.js";
import type { TalosCluster } from "../../cluster/talos/model.js";
import { IMAGES_FOLDER, natBridgeOf } from "../../cluster/talos/names.js";
import { addressValue, Cidr } from "../../config/cidr.js";
import { type LibvirtInventory, readPool } from "./inventory.js";
import { all, type Virsh } from "./virsh.js";

/** Facts about the computer that Keelson runs on. A fact that cannot be read is absent. */
export interface LocalHost {
  /** Whether this computer is the libvirt host. */
  readonly isHost: boolean;
  /** All routes except the default route. */
  readonly routes?: readonly { readonly device: string; readonly range: Cidr }[];
  readonly bridges?: readonly string[];
  readonly freeDisk?: number;
}

const FILE_POOLS = ["dir", "fs", "netfs"];

export async function inspectLocalHost({ libvirt }: TalosCluster): Promise<LocalHost> {
  const ip = async <T>(...args: string[]): Promise<T[] | undefined> => {
    const env = { PATH: `${process.env.PATH}:/usr/sbin:/sbin` };
    const { stdout, failed } = await execa("ip", ["-json", ...args], { env, reject: false });
    return failed ? undefined : (JSON.parse(stdout) as T[]);
  };
  const routes = (
    await ip<{ dst: string; dev?: string; type?: string }>("-4", "route", "show", "table", "all")
  )?.flatMap(({ dst, dev = "", type }) => {
    const range = Cidr.parse(dst);
    // A VPN overrides the default route with two /1 routes, which are ignored too.
    return range instanceof Cidr && range.prefix > 1 && !type ? [{ device: dev, range }] : [];
  });
  if (libvirt.remote) return { isHost: false, routes };
  const bridges = (await ip<{ ifname: string }>("link", "show", "type", "bridge"))?.map(({ ifname }) => ifname);
  return { isHost: true, routes, bridges, freeDisk: await freeIn(IMAGES_FOLDER) };
}

async function freeIn(folder: string): Promise<number | undefined> {
  const disk = await statfs(folder).catch(() => undefined);
  if (disk) return (disk.bavail * disk.bsize) / 2 ** 20;
  return folder === dirname(folder) ? undefined : freeIn(dirname(folder));
}

export async function hostFacts(
  virsh: Virsh,
  cluster: TalosCluster,
  inventory: LibvirtInventory,
  own: LocalHost,
): Promise<HostFacts> {
  const { storagePool } = cluster.libvirt;
  const memory = await virsh.run("nodememstats").catch(() => "");
  const free = [...memory.matchAll(/^(?:free|buffers|cached)\s*:\s*(\d+)/gm)].map(([, size]) => Number(size) / 1024);
  const routes = (own.isHost && own.routes) || [];
  const pool = inventory.pool ?? (storagePool ? undefined : await readPool(virsh, "default"));
  const usesPoolDisk = pool?.active && (pool === inventory.pool || pool.folder === IMAGES_FOLDER);
  return {
    kvm: inventory.kvm,
    freeMemory: free.length > 0 ? free.reduce((sum, size) => sum + size) : undefined,
    running: new Map(
      [...inventory.domains].map(([name, { state, live }]) => [name, state === "shut off" ? 0 : live.memory]),
    ),
    poolFault: storagePool && poolFault(storagePool, inventory),
    freeDisk: usesPoolDisk ? pool.available : own.freeDisk,
    volumes: new Map([...inventory.volumes].map(([name, { capacity }]) => [name, capacity])),
    // An active network already owns its range, so routes and networks added later are not conflicts.
    ranges: inventory.network?.active
      ? []
      : [
          ...(await otherNetworks(virsh, cluster)),
          ...routes
            .filter(({ device }) => device !== natBridgeOf(cluster.name))
            .map(({ device, range }) => [`the host's route through ${device}`, range] as const),
        ],
    bridges: own.bridges,
    routed: own.routes?.some(({ range }) => range.contains(cluster.network.nodes)),
  };
}

function poolFault(name: string, { pool }: LibvirtInventory): string | undefined {
  if (!pool) return `The host has no storage pool ${name}`;
  if (!FILE_POOLS.includes(pool.type))
    return `The storage pool ${name} is of type ${pool.type}, which cannot hold disk image files`;
  return pool.active ? undefined : `The storage pool ${name} is not active`;
}

async function otherNetworks(virsh: Virsh, { libvirt }: TalosCluster): Promise<[string, Cidr][]> {
  const ranges: [string, Cidr][] = [];
  for (const name of await virsh.lines("net-list", "--all", "--name")) {
    for (const ip of name === libvirt.name ? [] : all(await virsh.xml("net-dumpxml", name), "ip")) {
      const [address, mask, length] = ["address", "netmask", "prefix"].map((key) => ip.getAttribute(key));
      if (!address?.includes(".")) continue;
      const size = mask ? 2 ** 32 - addressValue(mask) : 2 ** (32 - Number(length ?? 24));
      const first = addressValue(address) - (addressValue(address) % size);
      ranges.push([`the libvirt network ${name}`, new Cidr(first, 32 - Math.log2(size))]);
    }
  }
  return ranges;
}
