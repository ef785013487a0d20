import { Route53 } from "@aws-sdk/client-route-53";
import { beforeAll, expect, test } from "vitest";
import { check } from "../../src/index.js";
import {
  answerAsCertManager,
  challengeRecord,
  changeRecords,
  recordsOfHost,
  syncAsExternalDns,
} from "../../src/sandbox/aws/dns-controllers.js";
import { HostedZones } from "../../src/tools/aws/hosted-zones.js";
import { createRole, settingsOfRole } from "../support/as-role.js";
import { emulatedAccount, REGION } from "../support/emulated-iam.js";
import { grantExactly } from "../support/iam.js";
import { apartFromPlaceholder, edited, projectOf } from "../support/project.js";

const [ZONE, DOMAIN] = ["Z0123456789ABC", "apps.shop.eu"];
const FILE = { certificates: { email: "ops@shop.eu" }, dns: { zoneId: ZONE, domain: DOMAIN } };
const BALANCER = { DNSName: "web-1.elb.eu-north-1.amazonaws.com", HostedZoneId: "Z1UDT6IFJ4EJM" };
const as: Record<string, object> = {};
let account;
let route53;
let twin;

const address = (host) => recordsOfHost(host, "192.0.2.1", "owner");
const record = (Name, Type, Value) => ({ Name, Type, TTL: 300, ResourceRecords: [{ Value }] });

async function createZone(Name, more = {}) {
  const { HostedZone } = await route53.createHostedZone({ Name, CallerReference: crypto.randomUUID(), ...more });
  return HostedZone.Id.replace("/hostedzone/", "");
}

beforeAll(async () => {
  // The zone is that of the parent domain, so that only IAM keeps the roles from its other names.
  account = await emulatedAccount({ ...FILE, "dns.domain": "shop.eu" });
  const { cloud } = account;
  const cluster = { ...account.cluster, dns: FILE.dns };
  for (const role of ["dns", "certificates"]) {
    await createRole(cloud, cluster, role);
    as[role] = await settingsOfRole(cloud, cluster, role);
  }
  as.administrator = { ...cloud.administrator, region: REGION };
  as.user = { ...cloud.sdkSettings, region: REGION };
  route53 = new Route53(as.administrator);
  twin = await createZone(DOMAIN);
});

const ALLOWED = { error: undefined, denied: [], unjudged: [] };
const deniedFor = (action) => ({ error: { name: "AccessDenied" }, denied: [{ action: `route53:${action}` }] });
const NO_CHANGE = deniedFor("ChangeResourceRecordSets");

test.for([DOMAIN, `www.${DOMAIN}`, `V2.API.${DOMAIN}`, `*.${DOMAIN}`])("external-dns keeps %s", async (host) => {
  for (const target of ["192.0.2.1", BALANCER])
    for (const action of ["CREATE", "UPSERT", "DELETE"]) {
      const records = recordsOfHost(host, target, "owner");
      expect(await account.attempt(() => syncAsExternalDns(as.dns, ZONE, action, records))).toMatchObject(ALLOWED);
    }
});

test.for([
  ["the zone's own name", address("shop.eu")],
  ["a sibling", address("www.shop.eu")],
  ["a name that only ends like the domain", address(`my${DOMAIN}`)],
  ["a batch with one name outside", [...address(`a.${DOMAIN}`), record("b.shop.eu", "A", "192.0.2.1")]],
  ["a delegation", [record(`team.${DOMAIN}`, "NS", "ns.invalid.")]],
  ["a mail server", [record(DOMAIN, "MX", "10 mail.invalid.")]],
])("external-dns may not change %s", async ([, records]) => {
  expect(await account.attempt(() => syncAsExternalDns(as.dns, ZONE, "UPSERT", records))).toMatchObject(NO_CHANGE);
});

test("neither controller reaches another zone of the same name", async () => {
  const records = address(`www.${DOMAIN}`);
  const { attempt } = account;
  expect(await attempt(() => syncAsExternalDns(as.dns, twin, "CREATE", records))).toMatchObject(
    deniedFor("ListResourceRecordSets"),
  );
  expect(await attempt(() => changeRecords(as.dns, twin, "CREATE", records))).toMatchObject(NO_CHANGE);
  expect(await attempt(() => answerAsCertManager(as.certificates, twin, challengeRecord(DOMAIN, "k")))).toMatchObject(
    NO_CHANGE,
  );
});

test.for([DOMAIN, `v2.api.${DOMAIN}`])("cert-manager answers a challenge for %s", async (host) => {
  const answer = () => answerAsCertManager(as.certificates, ZONE, challengeRecord(host, "key"));
  expect(await account.attempt(answer)).toMatchObject({ ...ALLOWED, judged: 4 });
});

test.for([
  ["a challenge outside the domain", challengeRecord("shop.eu", "key")],
  ["a challenge for a name that only ends like the domain", challengeRecord(`my${DOMAIN}`, "key")],
  ["another TXT record", record(DOMAIN, "TXT", '"v=spf1 -all"')],
  ["another type at a challenge's name", record(`_acme-challenge.${DOMAIN}`, "CNAME", "elsewhere.invalid.")],
])("cert-manager may not change %s", async ([, one]) => {
  expect(await account.attempt(() => answerAsCertManager(as.certificates, ZONE, one))).toMatchObject(NO_CHANGE);
});

test("the user may delete any number of records under the domain, and nothing else", async () => {
  await grantExactly(account.cloud, await projectOf(edited(FILE)));
  const many = Array.from({ length: 160 }, (_, index) => address(`host-${index}.${DOMAIN}`)).flat();
  const sibling = address("www.shop.eu");
  await changeRecords(as.administrator, ZONE, "CREATE", [...many, ...sibling]);
  const zones = new HostedZones(as.user);
  const found = await zones.records(FILE.dns);
  expect(found).toHaveLength(many.length);
  expect(await account.attempt(() => zones.remove(ZONE, found))).toMatchObject(ALLOWED);
  expect(await zones.records(FILE.dns)).toEqual([]);
  expect(await account.attempt(() => changeRecords(as.user, ZONE, "DELETE", sibling))).toMatchObject(NO_CHANGE);
  expect(await account.attempt(() => changeRecords(as.user, ZONE, "CREATE", many.slice(0, 2)))).toMatchObject(
    NO_CHANGE,
  );
});

test("the emulator refuses a whole batch, as Route 53 does", async () => {
  const [host, proof] = address(`once.${DOMAIN}`);
  const change = (action, ...records) => changeRecords(as.administrator, twin, action, records);
  await change("CREATE", host);
  await expect(change("CREATE", proof, host)).rejects.toThrow(/already exists/);
  await expect(change("DELETE", proof)).rejects.toThrow(/not found/);
  await expect(change("DELETE", { ...host, TTL: 1 })).rejects.toThrow(/do not match/);
  await expect(change("CREATE", ...address(`my${DOMAIN}`))).rejects.toThrow(/not permitted in zone/);
});

test("`check --online` says what is wrong with the hosted zone", async () => {
  const online = async (changes) => {
    const project = await projectOf(edited({ ...FILE, ...changes }));
    await grantExactly(account.cloud, project);
    const { diagnostics } = await check(project, { online: true, world: account.sandbox.world });
    return apartFromPlaceholder(diagnostics).map(({ rule, path, message }) => `${rule} ${path}: ${message}`);
  };
  const only = (pattern) => [expect.stringMatching(pattern)];
  const hidden = await createZone(DOMAIN, {
    HostedZoneConfig: { PrivateZone: true, Comment: "Private" },
    VPC: { VPCId: account.vpc, VPCRegion: REGION },
  });
  await changeRecords(as.administrator, ZONE, "CREATE", [record("team.shop.eu", "NS", "ns.invalid.")]);
  expect(await online({})).toEqual([]);
  expect(await online({ "dns.zoneId": twin })).toEqual([]);
  expect(await online({ "dns.zoneId": "ZNONE" })).toEqual(only(/^online\/hosted-zone dns.zoneId: .* no hosted zone/));
  expect(await online({ "dns.domain": "myshop.eu" })).toEqual(only(/dns.domain: .*does not contain myshop.eu/));
  expect(await online({ "dns.domain": "a.team.shop.eu" })).toEqual(only(/delegates team.shop.eu/));
  expect(await online({ "dns.zoneId": hidden })).toEqual(only(/is private/));
  expect(await online({ "dns.zoneId": hidden, certificates: { selfSigned: true } })).toEqual([]);
});
