import { Cidr } from "../spec/cidr.js";
import type { Lock } from "../spec/lock.js";
import type { Spec } from "../spec/schema/cluster.js";
import type { Network } from "./model.js";
import { allocateSubnets } from "./subnets.js";

export const RANGES = ["nodes", "pods", "services"] as const;
type Range = (typeof RANGES)[number];

/** In order of preference. The first that is clear of the other ranges is taken. */
const DEFAULTS: Readonly<Record<Range, readonly [string, ...string[]]>> = {
  nodes: ["10.0.0.0/16", "172.24.0.0/16", "192.168.0.0/16"],
  pods: ["10.244.0.0/16", "172.28.0.0/16", "192.168.0.0/16", "100.64.0.0/16"],
  services: ["10.96.0.0/16", "172.20.0.0/16", "192.168.0.0/16", "100.65.0.0/16"],
};

export function resolveNetwork(spec: Spec, lock: Lock | undefined): Network {
  const ranges = resolveRanges(spec, lock);
  const names = [...new Set(spec.aws.zones)].sort();
  const pinned = String(lock?.network.nodes) === String(ranges.nodes) ? lock?.subnets : undefined;
  const subnets = allocateSubnets(ranges.nodes, names, new Map(Object.entries(pinned ?? {})));

  const sharedNat = names.find((name) => name === lock?.natZone) ?? names[0];
  const nat = spec.aws.nat ?? "single";
  const zones = names.flatMap((name) => {
    const own = subnets.get(name);
    return own ? [{ name, ...own, natZone: { single: sharedNat, "per-zone": name, none: undefined }[nat] }] : [];
  });
  return { ...ranges, zones, homelessZones: names.filter((name) => !subnets.has(name)) };
}

function resolveRanges(spec: Spec, lock: Lock | undefined): Record<Range, Cidr> {
  const taken = RANGES.flatMap((range) => spec.network?.[range] ?? []);
  const choose = (range: Range): Cidr => {
    const given = spec.network?.[range];
    if (given) return given;
    const candidates = [...(lock ? [lock.network[range]] : []), ...DEFAULTS[range].map(Cidr.of)];
    const free = candidates.find((candidate) => !taken.some((other) => other.overlaps(candidate)));
    const chosen = free ?? Cidr.of(DEFAULTS[range][0]);
    taken.push(chosen);
    return chosen;
  };
  return { nodes: choose("nodes"), pods: choose("pods"), services: choose("services") };
}

/** Sorted and without repeats: AWS refuses a rule that a security group already has. */
export function distinctRanges(ranges: readonly Cidr[] = []): Cidr[] {
  const distinct = new Map(ranges.map((range) => [String(range), range]));
  return [...distinct.values()].sort((a, b) => a.first - b.first || a.prefix - b.prefix);
}
