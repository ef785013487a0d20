import { VPC_PREFIX } from "../catalog/aws-limits.js";
import { kindOf } from "../catalog/outlying-zones.js";
import type { Cidr } from "../config/cidr.js";
import type { AwsLock } from "../config/lock.js";
import type { Tier } from "./model.js";

export type Subnets = Readonly<Record<Tier, Cidr>>;

const TIERS: readonly Tier[] = ["private", "public"];

/**
 * Gives each zone a private and a public subnet, and each edge one. It leaves out those for which there is no room.
 *
 * A zone's letter picks its place: private subnets count up from the bottom of the range, public ones down from the
 * top. So even without a lock file, no zone's subnets depend on which other zones exist. Only where a letter has no
 * place of its own (past `h`, or in a very small range) is a free one taken, and the lock then keeps it. So it is with
 * outlying zones and edges.
 */
export function allocateSubnets(
  vpc: Cidr,
  zones: readonly string[],
  edges: readonly string[],
  lock: Pick<AwsLock, "subnets" | "edges"> | undefined,
): { subnets: Map<string, Subnets>; edgeSubnets: Map<string, Cidr> } {
  const pinned = new Map(Object.entries(lock?.subnets ?? {}));
  const pinnedEdges = new Map(Object.entries(lock?.edges ?? {}).map(([name, { subnet }]) => [name, subnet]));
  const found = new Map<string, Partial<Subnets>>();
  const taken: Cidr[] = [...pinnedEdges.values()];
  const isFree = (candidate: Cidr | undefined): boolean =>
    !!candidate && vpc.contains(candidate) && !taken.some((other) => other.overlaps(candidate));
  const place = (candidates: (zone: string, tier: Tier) => Iterable<Cidr | undefined>): void => {
    for (const tier of TIERS) {
      for (const zone of zones) {
        if (found.get(zone)?.[tier]) continue;
        const subnet = [...candidates(zone, tier)].find(isFree);
        if (!subnet) continue;
        taken.push(subnet);
        found.set(zone, { ...found.get(zone), [tier]: subnet });
      }
    }
  };

  place((zone, tier) => [pinned.get(zone)?.[tier]]);
  // The subnets of a zone that is being removed still exist while those of a new one are made.
  for (const [zone, subnets] of pinned) if (!zones.includes(zone)) taken.push(subnets.private, subnets.public);
  place((zone, tier) => {
    const all = places(vpc, tier);
    const letter = zone.charCodeAt(zone.length - 1) - "a".charCodeAt(0);
    return kindOf(zone) === "availability" && letter < Math.min(all.length / 2, 8) ? [all[letter]] : [];
  });
  const spares = { private: spare(places(vpc, "private")), public: spare(places(vpc, "public")) };
  place((zone, tier) => {
    // In an outlying zone the machines are in the public subnet, so that is the large one.
    const swapped = tier === "public" ? "private" : "public";
    const size = kindOf(zone) === "availability" ? tier : swapped;
    spares[size] = spares[size].filter(isFree);
    return spares[size];
  });

  const edgeSubnets = new Map<string, Cidr>();
  for (const edge of edges) {
    const small = (block: Cidr): Cidr[] =>
      Array.from({ length: block.size / 16 }, (_, index) => block.block(VPC_PREFIX.longest, index));
    const subnet = pinnedEdges.get(edge) ?? spare(places(vpc, "public")).flatMap(small).find(isFree);
    if (subnet) taken.push(subnet);
    if (subnet) edgeSubnets.set(edge, subnet);
  }

  const complete = new Map<string, Subnets>();
  for (const [zone, subnets] of found) {
    if (subnets.private && subnets.public) complete.set(zone, { private: subnets.private, public: subnets.public });
  }
  return { subnets: complete, edgeSubnets };
}

/** First the places that belong to no letter. */
function spare(all: readonly Cidr[]): Cidr[] {
  return [...all.slice(8), ...all.slice(0, 8)];
}

/** A private subnet is a 16th of the range and a public one a 64th; more where that would be too small to use. */
function places(vpc: Cidr, tier: Tier): Cidr[] {
  const wanted = tier === "public" ? vpc.prefix + 6 : Math.min(vpc.prefix + 4, Math.max(27, vpc.prefix + 2));
  const prefix = Math.min(wanted, VPC_PREFIX.longest);
  const all = Array.from({ length: 2 ** (prefix - vpc.prefix) }, (_, index) => vpc.block(prefix, index));
  return tier === "public" ? all.reverse() : all;
}
