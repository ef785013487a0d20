import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { pinsOf, resolve } from "../../../src/cluster/resolve.js";
import { allocateSubnets } from "../../../src/cluster/subnets.js";
import { Cidr } from "../../../src/config/cidr.js";
import { load } from "../../../src/index.js";
import { edited } from "../../support/project.js";

const seed = 20_261_225;
fc.configureGlobal({ seed });

describe("allocation", () => {
  const zoneSet = (letters) =>
    fc.uniqueArray(fc.constantFrom(...[...letters].map((letter) => `eu-north-1${letter}`)), {
      minLength: 1,
      maxLength: 6,
    });
  const vpc = (longest) => fc.integer({ min: 16, max: longest }).map((prefix) => Cidr.of(`10.8.0.0/${prefix}`));

  test("never overlaps, and with a lock never renumbers", () => {
    const holds = (range, history) => {
      let pinned = new Map();
      let edges = {};
      for (const zones of history) {
        // Edges come and go with the zones.
        const lock = { subnets: Object.fromEntries(pinned), edges };
        const { subnets: next, edgeSubnets } = allocateSubnets(range, zones.toSorted(), zones.slice(0, 2), lock);
        for (const [name, subnet] of edgeSubnets) expect(subnet).toEqual(edges[name]?.subnet ?? subnet);
        edges = Object.fromEntries([...edgeSubnets].map(([name, subnet]) => [name, { subnet }]));
        for (const zone of zones) if (pinned.has(zone)) expect(next.get(zone)).toEqual(pinned.get(zone));
        const subnets = [...new Map([...pinned, ...next]).values(), ...Object.values(edges)].flatMap(Object.values);
        for (const subnet of subnets) {
          expect(range.contains(subnet) && subnet.prefix <= 28 && subnet.first % subnet.size === 0).toBe(true);
          expect(subnets.filter((other) => other.overlaps(subnet))).toHaveLength(1);
        }
        pinned = next;
      }
    };
    fc.assert(fc.property(vpc(28), fc.array(zoneSet("abcdefghijkz"), { minLength: 2 }), holds), { numRuns: 300 });
  });

  test("without a lock, gives a zone the same subnets whichever others there are", () => {
    const holds = (range, zones) => {
      const allocate = (some) => allocateSubnets(range, some, [], undefined).subnets;
      const together = allocate(zones);
      expect(together.size).toBe(zones.length);
      for (const zone of zones) expect(together.get(zone)).toEqual(allocate([zone]).get(zone));
    };
    fc.assert(fc.property(vpc(23), zoneSet("abcdefgh"), holds));
  });

  test("with a lock, new zones move neither the control plane, the NAT gateway nor a default", async () => {
    const clusterOf = async (zones, lock) => {
      const changes = {
        "aws.zones": zones,
        "controlPlane.count": 3,
        pools: undefined,
        network: undefined,
        "kubernetes.version": undefined,
      };
      return resolve((await load(parse(edited(changes)))).content.spec, new Map(), lock);
    };
    const holds = async (zones, more) => {
      const first = await clusterOf(zones);
      const lock = { ...pinsOf(first, 1), network: { ...pinsOf(first, 1).network, pods: Cidr.of("172.30.0.0/16") } };
      const later = await clusterOf([...new Set([...more, ...zones])], lock);
      expect(later.controlPlane.members).toEqual(first.controlPlane.members);
      expect(later.network.zones).toEqual(expect.arrayContaining(first.network.zones));
      expect(String(later.network.pods)).toBe("172.30.0.0/16");
    };
    await fc.assert(fc.asyncProperty(zoneSet("abcdef"), zoneSet("abcdef"), holds), { numRuns: 40 });
  });
});
