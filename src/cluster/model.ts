import type { VolumeType } from "../catalog/aws-limits.js";
import type { Architecture } from "../catalog/instance-types.js";
import type { Partition } from "../catalog/regions.js";
import type { Cidr } from "../spec/cidr.js";
import type { Path } from "../spec/diagnostic.js";
import type { Taint } from "../spec/schema/pools.js";
import type { Size } from "../spec/size.js";
import type { Version } from "../spec/version.js";
import type { Release } from "./addons/release.js";
import type { Names } from "./names.js";

export type Tags = Readonly<Record<string, string>>;

/** A cluster with every default, name and address decided. Whatever has no order of its own is sorted. */
export interface Cluster {
  readonly name: string;
  readonly names: Names;
  /** Always with its patch. */
  readonly version: Version;
  readonly bootRevision: number;
  readonly aws: Aws;
  readonly network: Network;
  readonly api: Api;
  readonly controlPlane: ControlPlane;
  readonly pools: readonly Pool[];
  /** In the order of installation. */
  readonly releases: readonly Release[];
  readonly state: S3State | undefined;
}

export interface Aws {
  readonly region: string;
  readonly partition: Partition;
  /** The user's tags and the cluster's own, for every resource. */
  readonly tags: Tags;
  readonly sshCidrs: readonly Cidr[];
  readonly diskKmsKey: string | undefined;
}

export interface Network {
  readonly nodes: Cidr;
  readonly pods: Cidr;
  readonly services: Cidr;
  readonly zones: readonly Zone[];
  /** Zones for whose subnets `nodes` has no room. */
  readonly homelessZones: readonly string[];
}

export type Tier = "private" | "public";

export interface Zone {
  readonly name: string;
  readonly private: Cidr;
  readonly public: Cidr;
  /** The zone whose NAT gateway serves the private subnet. */
  readonly natZone: string | undefined;
}

export interface Api {
  readonly public: boolean;
  readonly allowCidrs: readonly Cidr[];
  readonly names: readonly string[];
}

export interface Disk {
  readonly size: Size;
  readonly type: VolumeType;
  readonly iops: number | undefined;
  readonly throughput: number | undefined;
}

export interface Image {
  readonly architecture: Architecture;
  /** Absent while the default image is not pinned: OpenTofu then looks it up. */
  readonly id: string | undefined;
  /** Whether the user named it. */
  readonly given: boolean;
}

export type BootStep = { readonly script: Buffer } | { readonly url: string; readonly sha256: string };

/** What the control plane and a pool have in common. */
export interface Machines {
  /** Where the cluster file describes them. */
  readonly path: Path;
  readonly instanceTypes: readonly string[];
  readonly zones: readonly string[];
  readonly tier: Tier;
  readonly image: Image;
  readonly disk: Disk;
  readonly keyName: string | undefined;
  readonly sshKeys: readonly string[];
  /** For their instances, volumes and interfaces, on top of the cluster's. */
  readonly tags: Tags;
  readonly runtime: "containerd" | "cri-o";
  readonly gvisor: boolean;
  readonly kubeletVersion: Version;
  readonly labels: Tags;
  readonly taints: readonly Taint[];
  /** One for each item of the file's list. */
  readonly postBoot: readonly BootStep[];
}

export interface Member {
  /** From 1. The first founds the cluster. */
  readonly number: number;
  readonly zone: string;
  readonly tags: Tags;
}

export interface ControlPlane extends Machines {
  readonly role: "control-plane";
  readonly members: readonly Member[];
  readonly schedulable: boolean;
}

export interface Pool extends Machines {
  readonly role: "worker";
  readonly name: string;
  readonly min: number;
  readonly max: number;
  /** No taint keeps a pod off its nodes. */
  readonly takesAnyPod: boolean;
  /** Whether the live size belongs to an autoscaler. */
  readonly autoscaled: boolean;
  readonly capacity: "on-demand" | "spot";
  readonly manager: "auto-scaling" | "spot-fleet";
  /** For the group alone, so that an autoscaler finds it and can grow it from zero. */
  readonly autoscalerTags: Tags;
}

export interface S3State {
  readonly bucket: string;
  readonly region: string;
  /** The folder of this cluster, with no slash at either end. */
  readonly folder: string;
}

export function machinesOf(cluster: Cluster): (ControlPlane | Pool)[] {
  return [cluster.controlPlane, ...cluster.pools];
}

/** How many workers that take any pod there always are. */
export function untaintedWorkers(pools: readonly Pool[]): number {
  return pools.reduce((sum, pool) => sum + (pool.takesAnyPod ? pool.min : 0), 0);
}
