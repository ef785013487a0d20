import type { VolumeType } from "../catalog/aws-limits.js";
import type { EDITIONS } from "../catalog/edge.js";
import type { StockImage } from "../catalog/images.js";
import type { Architecture } from "../catalog/instance-types.js";
import type { ZoneKind } from "../catalog/outlying-zones.js";
import type { Partition } from "../catalog/regions.js";
import type { Cidr } from "../config/cidr.js";
import type { Path } from "../config/diagnostic.js";
import type { ChartValues } from "../config/schema/chart-values.js";
import type { PortRange } from "../config/schema/edges.js";
import type { Taint } from "../config/schema/pools.js";
import type { Size } from "../config/size.js";
import type { Version } from "../config/version.js";
import type { Manifest } from "./addons/manifests.js";
import type { Release } from "./addons/release.js";
import type { Patch } from "./documents.js";
import type { Names } from "./names.js";
import type { NodePool, Ranges, S3State, Tags } from "./shared-model.js";
import type { TalosCluster } from "./talos/model.js";

export type { NodePool, Ranges, S3State, Tags };

/** A cluster with every default, name and address decided. Whatever has no order of its own is sorted. */
export type Cluster = AwsCluster | TalosCluster;
export type AwsCluster = KubeadmCluster | EksCluster;

export interface KubeadmCluster extends Layers {
  readonly distribution: "kubeadm";
  readonly controlPlane: ControlPlane;
  readonly patches: readonly Patch[];
  /** With 0 seconds there is no schedule. */
  readonly backups: { readonly everySeconds: number; readonly keepDays: number };
  readonly eks?: undefined;
}

export interface EksCluster extends Layers {
  readonly distribution: "eks";
  readonly controlPlane?: undefined;
  readonly eks: Eks;
}

interface Layers {
  readonly name: string;
  readonly names: Names;
  /** Always with its patch, although EKS chooses its own. */
  readonly version: Version;
  readonly bootRevision: number;
  readonly aws: Aws;
  readonly network: Network;
  readonly api: Api;
  readonly pools: readonly Pool[];
  readonly edges: readonly Edge[];
  /** The SHA-256 of the edges' program, once it is pinned. */
  readonly edgeAgent: string | undefined;
  /** In the order of installation. */
  readonly releases: readonly Release[];
  readonly manifests: readonly Manifest[];
  readonly storage: boolean;
  readonly state: S3State | undefined;
}

export interface Aws {
  readonly region: string;
  readonly partition: Partition;
  /** The user's tags and the cluster's own, for every resource. */
  readonly tags: Tags;
  readonly sshCidrs: readonly Cidr[];
  readonly diskKmsKey: string | undefined;
  /** The services that get an endpoint in the VPC, for machines in a Wavelength zone. */
  readonly endpoints: readonly string[];
  /** Absent when the cluster has its own. */
  readonly vpc: GivenVpc | undefined;
  readonly permissionsBoundary: string | undefined;
  readonly extraTofu: readonly { readonly path: Path; readonly file: string; readonly text: string }[];
}

export interface GivenVpc {
  readonly id: string;
  /** Their ids, by zone. */
  readonly subnets: Readonly<Record<string, Partial<Record<Tier, string>> | undefined>>;
}

export interface AccessEntry {
  readonly name: string;
  readonly principal: string;
  /** As EKS names it. */
  readonly policy: string | undefined;
  /** Empty for the whole cluster. */
  readonly namespaces: readonly string[];
  readonly groups: readonly string[];
}

export interface PodRole {
  readonly name: string;
  readonly namespace: string;
  readonly serviceAccount: string;
  readonly policies: readonly string[];
}

export interface Eks {
  readonly zones: readonly string[];
  readonly logs: readonly string[];
  readonly addons: readonly EksAddon[];
  readonly access: readonly AccessEntry[];
  readonly podRoles: readonly PodRole[];
}

/** One that EKS installs. */
export interface EksAddon {
  readonly name: string;
  /** Absent until it is pinned. */
  readonly version: string | undefined;
  /** Whether the user named the version. */
  readonly given: boolean;
  readonly values: ChartValues;
  readonly stage: Release["stage"];
}

export interface Network extends Ranges {
  /** `aws.zones`, and the outlying zones of pools. In a given VPC also those of edges, and the ranges are the sandbox's. */
  readonly zones: readonly Zone[];
  /** By edge. */
  readonly edgeSubnets: ReadonlyMap<string, Cidr>;
  /** The zones and edges for whose subnets `nodes` has no room. */
  readonly homeless: readonly string[];
}

export type Tier = "private" | "public";

export interface Zone {
  readonly name: string;
  readonly kind: ZoneKind;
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
  /** What it is by default. */
  readonly stock: StockImage;
}

export type BootStep = { readonly script: Buffer } | { readonly url: string; readonly sha256: string };

/** What all machines have. */
export interface Hardware {
  /** Where the cluster file describes them. */
  readonly path: Path;
  readonly instanceTypes: readonly string[];
  readonly zones: readonly string[];
  /** The kind of those zones. */
  readonly place: ZoneKind;
  /** The largest packet that reaches the Region from there. */
  readonly mtu: number;
  readonly image: Image;
  readonly disk: Disk;
}

/** What the control plane and a pool have in common. */
export interface Machines extends Hardware {
  readonly tier: Tier;
  readonly keyName: string | undefined;
  readonly sshKeys: readonly string[];
  /** For their instances, volumes and interfaces, on top of the cluster's. */
  readonly tags: Tags;
  readonly runtime: "containerd" | "cri-o";
  readonly gvisor: boolean;
  readonly kubeletVersion: Version;
  /** The user's fields of the KubeletConfiguration. */
  readonly kubelet: ChartValues;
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

export interface Pool extends Machines, NodePool {
  readonly role: "worker";
  /** Whether the live size belongs to an autoscaler. */
  readonly autoscaled: boolean;
  readonly capacity: "on-demand" | "spot";
  readonly onDemand: { readonly base: number; readonly percent: number };
  readonly maxPrice: string | undefined;
  readonly policies: readonly string[];
  readonly securityGroups: readonly string[];
  readonly manager: "auto-scaling" | "spot-fleet";
  /** For the group alone, so that an autoscaler finds it and can grow it from zero. */
  readonly autoscalerTags: Tags;
}

export const SIDES = ["a", "b"] as const;

/** One machine of an edge. */
export interface EdgeSide {
  readonly side: (typeof SIDES)[number];
  readonly address: string;
  /** The other machine's address, or where that would be. */
  readonly peer: string;
  readonly tags: Tags;
}

export interface Edge extends Hardware {
  readonly role: "edge";
  readonly name: string;
  readonly zone: string;
  /** Its own, so that no node or pod can take its addresses. In a given VPC, the zone's public one. */
  readonly subnet: Cidr;
  /** In a given VPC: those of its addresses that `up` has found free. The others are guesses. */
  readonly pinned: readonly string[];
  /** The private address that the master holds. */
  readonly floating: string;
  readonly sides: readonly EdgeSide[];
  readonly ports: readonly PortRange[];
  readonly allowCidrs: readonly Cidr[];
  readonly metricsCidrs: readonly Cidr[];
  readonly edition: keyof typeof EDITIONS;
  readonly advertMilliseconds: number;
  readonly extraConfig: string;
}

/** Those that become nodes. */
export function machinesOf({
  controlPlane,
  pools,
}: Pick<AwsCluster, "controlPlane" | "pools">): (ControlPlane | Pool)[] {
  return [...(controlPlane ? [controlPlane] : []), ...pools];
}

export function hardwareOf(cluster: AwsCluster): (ControlPlane | Pool | Edge)[] {
  return [...machinesOf(cluster), ...cluster.edges];
}

/** How many workers that take any pod there always are in the Region. */
export function untaintedWorkers(pools: readonly NodePool[]): number {
  return pools.reduce((sum, pool) => sum + (pool.takesAnyPod && !isOutlying(pool) ? pool.min : 0), 0);
}

export function isOutlying(pool: NodePool): boolean {
  return "place" in pool && pool.place !== "availability";
}
