import { expect, test } from "vitest";
import { isUnder } from "../../../../src/cluster/dns.js";
import { failure } from "../../../../src/errors.js";
import { challengeRecord, recordsOfHost } from "../../../../src/sandbox/aws/dns-controllers.js";
import { planRecordRemoval } from "../../../../src/targets/aws/dns/down.js";
import { planFormerZones } from "../../../../src/targets/aws/dns/former-zones.js";

const ZONE = { zoneId: "Z1", domain: "shop.eu" };
const OWNER = "keelson/123456789012/eu-north-1/web";
const BALANCER = { DNSName: "web.elb.invalid", HostedZoneId: "Z2" };
const ours = (host) => recordsOfHost(host, "192.0.2.1", OWNER);

/** A cluster whose API is dead, and whose state remembers `ZONE`. `dns` is what its file says. */
function clusterWith(sets, dns?) {
  const world = { sets, notices: [], error: undefined, removals: Number.POSITIVE_INFINITY };
  const hostedZones = {
    async records({ zoneId, domain }) {
      if (world.error) throw world.error;
      const all = world.sets.map((set) => ({ name: set.Name.replace(/\.$/, ""), type: set.Type, set }));
      return all.filter(({ name }) => zoneId === ZONE.zoneId && isUnder(name, domain));
    },
    async remove(_, records) {
      for (const { set } of records) {
        if (world.removals-- === 0) throw new Error("killed");
        world.sets = world.sets.filter((one) => one !== set);
      }
    },
  };
  const record = { dnsZones: [ZONE] };
  const context = {
    account: "123456789012",
    access: { region: "eu-north-1" },
    services: { hostedZones },
    session: { record, desired: { name: "web", dns }, update: async (changes) => Object.assign(record, changes) },
    run: { notify: (text) => world.notices.push(text) },
    connect: () => Promise.reject(failure("timeout", "The API does not answer")),
  };
  return { world, context, record };
}

test("`down` needs no API, deletes what was created since its plan, and names the challenges that stay", async () => {
  const challenge = challengeRecord("shop.eu", "key");
  const { world, context } = clusterWith([...ours("shop.eu"), challenge]);
  const { phase, notes } = await planRecordRemoval(context, false);
  expect(notes).toEqual([expect.stringContaining("_acme-challenge.shop.eu")]);
  world.sets.push(...ours("late.shop.eu"));
  await phase.run();
  expect(world).toMatchObject({ sets: [challenge], notices: [] });
});

test.for([1, 2, 3, 4, 5])("a `down` that is killed after %i deletions is finished by the next", async (removals) => {
  const { world, context } = clusterWith(
    [...ours("a.shop.eu"), ...recordsOfHost("b.shop.eu", BALANCER, OWNER)].reverse(),
  );
  world.removals = removals;
  await expect((await planRecordRemoval(context, false)).phase.run()).rejects.toThrow("killed");
  await (await planRecordRemoval(context, false)).phase.run();
  expect(world.sets).toEqual([]);
});

test("a name that is shared by weight, or by type, loses only the cluster's part", async () => {
  const weighted = (owner, SetIdentifier) =>
    recordsOfHost("www.shop.eu", BALANCER, owner).map((set) => ({ ...set, SetIdentifier, Weight: 50 }));
  const [, staleProof] = ours("moved.shop.eu");
  const others = [
    ...weighted("keelson/210987654321/eu-north-1/web", "blue"),
    ...recordsOfHost("moved.shop.eu", BALANCER, "other"),
    { Name: "a.shop.eu", Type: "AAAA", ResourceRecords: [{ Value: "2001:db8::1" }] },
    { Name: "a.shop.eu", Type: "TXT", ResourceRecords: [{ Value: '"v=spf1 -all"' }] },
  ];
  const { world, context } = clusterWith([...weighted(OWNER, "green"), ...ours("a.shop.eu"), staleProof, ...others]);
  await (await planRecordRemoval(context, false)).phase.run();
  expect(world.sets).toEqual(others);
});

test("a leftover TXT record does not give the cluster an alias that a newer external-dns has filed as an A", async () => {
  const leftover = recordsOfHost("moved.shop.eu", BALANCER, OWNER).find(({ Name }) => Name.includes("-cname."));
  const [, proof] = recordsOfHost("moved.shop.eu", "192.0.2.1", "other");
  const others = [{ Name: "moved.shop.eu", Type: "A", AliasTarget: BALANCER }, proof];
  const { world, context } = clusterWith([leftover, ...others]);
  const { phase, notes } = await planRecordRemoval(context, false);
  await phase.run();
  expect(world.sets).toEqual(others);
  expect(notes).toEqual([expect.stringContaining("A records at moved.shop.eu")]);
});

test("`down` leaves the records alone while another cluster has the same name", async () => {
  const { context } = clusterWith(ours("shop.eu"));
  expect(await planRecordRemoval(context, true)).toEqual({ notes: [expect.stringContaining("records stay")] });
});

test.for([
  ["is turned off", undefined, 0],
  ["moves to another zone", { ...ZONE, zoneId: "Z9" }, 0],
  ["moves to a wider domain", { ...ZONE, domain: "eu" }, 4],
  ["moves to a narrower domain", { ...ZONE, domain: "a.shop.eu" }, 2],
])("when `dns` %s, `up` deletes the records that it no longer covers", async ([, dns, kept]) => {
  const { world, context, record } = clusterWith([...ours("a.shop.eu"), ...ours("b.shop.eu")], dns);
  const { phase } = await planFormerZones(context);
  expect(phase.changes).toHaveLength(4 - kept);
  expect(phase.changes.filter(({ loses }) => loses)).toHaveLength((4 - kept) / 2);
  await phase.run();
  expect(world.sets).toHaveLength(kept);
  expect(record.dnsZones).toBeUndefined();
});

test("`up` deletes no record that its plan did not show, and remembers the zone", async () => {
  const { world, context, record } = clusterWith([]);
  const { phase } = await planFormerZones(context);
  world.sets = ours("late.shop.eu");
  await phase.run();
  expect(world).toMatchObject({ sets: { length: 2 }, notices: [expect.stringContaining("since the plan")] });
  expect(record.dnsZones).toEqual([ZONE]);
});

test("a zone that may not be read is named and remembered, and any other error stops the plan", async () => {
  const { world, context, record } = clusterWith(ours("shop.eu"));
  world.error = Object.assign(new Error("denied"), { name: "AccessDenied" });
  const { phase, notes } = await planFormerZones(context);
  await phase.run();
  expect(notes).toEqual([expect.stringContaining(OWNER)]);
  expect(record.dnsZones).toEqual([ZONE]);
  world.error = new Error("outage");
  await expect(planRecordRemoval(context, false)).rejects.toThrow("outage");
});
