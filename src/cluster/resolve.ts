import { DEFAULT_MINOR } from "../catalog/kubernetes.js";
import { partitionOf } from "../catalog/regions.js";
import { LOCK_FORMAT, type Lock } from "../spec/lock.js";
import type { Spec } from "../spec/schema/cluster.js";
import { Version } from "../spec/version.js";
import { sortedEntries } from "../words.js";
import { chartPins } from "./addons/pins.js";
import { named, RELEASE, valueAt } from "./addons/release.js";
import { resolveReleases } from "./addons/releases.js";
import { type Context, resolveControlPlane, resolvePool, withPatch } from "./machines.js";
import { type Cluster, machinesOf, type S3State } from "./model.js";
import { Names, TAG } from "./names.js";
import { distinctRanges, resolveNetwork } from "./network.js";

/** The revision of the boot scripts that a new cluster gets. See `render/boot/revisions.ts`. */
export const BOOT_REVISION = 1;

/**
 * Decides everything that the file leaves open: what the file says wins, then the lock, then the default. It accepts
 * any `Spec`, also one that `checks/` will refuse. With `refresh`, add-ons take the catalog's newest patches.
 */
export function resolve(spec: Spec, attachments: ReadonlyMap<string, Buffer>, pins?: Lock, refresh = false): Cluster {
  const { name, aws, api } = spec;
  const lock = pins?.name === name && pins.region === aws.region ? pins : undefined;
  const names = new Names(name);
  const wanted = spec.kubernetes.version ?? lock?.kubernetes ?? new Version(1, DEFAULT_MINOR);
  const version = withPatch(wanted, lock?.kubernetes);
  const context: Context = { spec, lock, attachments, names, version, zones: [...new Set(aws.zones)].sort() };
  const layers = {
    version,
    network: resolveNetwork(spec, lock),
    controlPlane: resolveControlPlane(context),
    pools: sortedEntries(spec.pools).map(([pool, written]) => resolvePool(pool, written, context)),
  };
  return {
    name,
    names,
    ...layers,
    bootRevision: lock?.bootRevision ?? BOOT_REVISION,
    aws: {
      region: aws.region,
      partition: partitionOf(aws.region),
      tags: Object.fromEntries(sortedEntries({ ...aws.tags, [TAG.cluster]: name })),
      sshCidrs: distinctRanges(aws.sshCidrs),
      diskKmsKey: aws.diskKmsKey,
    },
    api: {
      public: api.public ?? true,
      allowCidrs: distinctRanges(api.allowCidrs),
      names: [...new Set(api.names)].sort(),
    },
    releases: resolveReleases({ ...layers, spec, lock, refresh }),
    state: resolveState(spec),
  };
}

function resolveState({ state, aws, name }: Spec): S3State | undefined {
  if (!state?.s3) return undefined;
  const { bucket, region = aws.region, prefix = "keelson" } = state.s3;
  return { bucket, region, folder: [...prefix.split("/").filter(Boolean), name].join("/") };
}

/** The lock that makes `resolve` give this cluster again. */
export function pinsOf(cluster: Cluster, serial: number): Lock {
  const { nodes, pods, services, zones } = cluster.network;
  const images = machinesOf(cluster).flatMap(({ image }) =>
    image.given || !image.id ? [] : [[image.architecture, image.id] as const],
  );
  const controller = named(cluster.releases, RELEASE.cloudController);
  const olderPools = cluster.pools.filter((pool) => pool.kubeletVersion.series !== cluster.version.series);
  return {
    format: LOCK_FORMAT,
    serial,
    name: cluster.name,
    region: cluster.aws.region,
    bootRevision: cluster.bootRevision,
    kubernetes: cluster.version,
    network: { nodes, pods, services },
    subnets: Object.fromEntries(zones.map((zone) => [zone.name, { private: zone.private, public: zone.public }])),
    natZone: zones[0]?.natZone,
    controlPlaneZones: cluster.controlPlane.members.map((member) => member.zone),
    kubelets: Object.fromEntries(olderPools.map((pool) => [pool.name, pool.kubeletVersion])),
    images: Object.fromEntries(sortedEntries(Object.fromEntries(images))),
    charts: chartPins(cluster.releases),
    cloudController: controller && String(valueAt(controller.values, ["image", "tag"])),
  };
}
