import type { Cidr } from "../../config/cidr.js";
import type { Path } from "../../config/diagnostic.js";
import type { Size } from "../../config/size.js";
import type { Version } from "../../config/version.js";
import type { Manifest } from "../addons/manifests.js";
import type { Release } from "../addons/release.js";
import type { Patch } from "../documents.js";
import type { NodePool, Ranges, S3State } from "../shared-model.js";

export interface TalosCluster {
  readonly distribution: "talos";
  readonly eks?: undefined;
  readonly name: string;
  readonly version: Version;
  readonly talos: Talos;
  readonly libvirt: Libvirt;
  readonly network: GuestNetwork;
  readonly api: { readonly vip: string; readonly names: readonly string[] };
  readonly controlPlane: GuestControlPlane;
  readonly pools: readonly GuestPool[];
  readonly releases: readonly Release[];
  readonly manifests: readonly Manifest[];
  /** Cilium is also in the control planes' inline manifests. */
  readonly inline: boolean;
  readonly state: S3State | undefined;
}

export interface Talos {
  readonly version: Version;
  readonly extensions: readonly string[];
  readonly kernelArgs: readonly string[];
  readonly imageFile: string | undefined;
  /** Stands for the four above. The two pins below hold while it stays. */
  readonly recipe: string;
  /** The Image Factory's id for the extensions and arguments, once it has been asked. */
  readonly schematic: string | undefined;
  /** The image's SHA-256, once it is pinned. */
  readonly digest: string | undefined;
}

export interface Libvirt {
  readonly uri: string;
  /** The host's name, unless it is this computer. */
  readonly remote: string | undefined;
  /** That of the NAT network, and of the cluster's own storage pool. */
  readonly name: string;
  /** One of the user's. */
  readonly storagePool: string | undefined;
}

/** Addresses as unsigned integers, both ends included. */
export interface Span {
  readonly first: number;
  readonly last: number;
}

export interface AddressPool extends Span {
  readonly name: string;
  readonly path: Path;
  /** Where it was written as one. */
  readonly cidr: Cidr | undefined;
}

export interface GuestNetwork extends Ranges {
  readonly gateway: string;
  readonly nameservers: readonly string[];
  /** A bridge of the user's, in place of the NAT network. */
  readonly bridge: string | undefined;
  /** What DHCP gives to other machines. */
  readonly dynamic: Span | undefined;
  readonly addressPools: readonly AddressPool[];
  /** The nodes for which `nodes` has no address left. */
  readonly homeless: readonly string[];
}

export interface GuestDisk {
  /** `root` is a node's first. */
  readonly name: string;
  readonly size: Size;
  readonly path: Path;
}

/** One virtual machine. */
export interface Guest {
  /** Its host name, and its Node's. */
  readonly name: string;
  readonly number: number;
  readonly address: string;
  readonly mac: string;
}

interface Guests {
  readonly path: Path;
  readonly members: readonly Guest[];
  readonly cpus: number;
  readonly memory: Size;
  /** The root disk, and then the data disks. */
  readonly disks: readonly GuestDisk[];
  /** The cluster's, and then their own. */
  readonly patches: readonly Patch[];
}

export interface GuestControlPlane extends Guests {
  readonly role: "control-plane";
  readonly schedulable: boolean;
}

export interface GuestPool extends Guests, NodePool {
  readonly role: "worker";
}

export type GuestGroup = GuestControlPlane | GuestPool;

export interface TalosNode extends Guest {
  readonly group: GuestGroup;
}

export function groupsOf({ controlPlane, pools }: TalosCluster): GuestGroup[] {
  return [controlPlane, ...pools];
}

/** The control plane's first. */
export function nodesOf(cluster: TalosCluster): TalosNode[] {
  return groupsOf(cluster).flatMap((group) => group.members.map((guest) => ({ ...guest, group })));
}
