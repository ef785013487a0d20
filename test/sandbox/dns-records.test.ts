import { expect, test } from "vitest";
import { parse } from "yaml";
import { compile } from "../../src/checks/compile.js";
import { down, load, up } from "../../src/index.js";
import { challengeRecord, changeRecords, recordsOfHost } from "../../src/sandbox/aws/dns-controllers.js";
import { WorkloadsWithoutPods } from "../../src/sandbox/workloads.js";
import { Charts } from "../../src/tools/charts.js";
import { apiOf, standInCharts } from "../support/charts.js";
import { grantExactly } from "../support/iam.js";
import { toolchain } from "../support/programs.js";
import { edited, folderWith } from "../support/project.js";
import { sandboxForTest } from "../support/sandbox.js";

const ZONE = "Z0123456789ABC";
const OWNER = "keelson/123456789012/eu-north-1/spot-lab";
const BALANCER = { DNSName: "web-1.elb.eu-north-1.amazonaws.com", HostedZoneId: "Z1UDT6IFJ4EJM" };

const recordsIn = ({ changes }) =>
  changes.flatMap(({ address }) => (address.startsWith("record.") ? address.replace(`record.${ZONE}/`, "") : []));

test("leaving a domain and `down` delete the cluster's records, and no others", async () => {
  const sandbox = await sandboxForTest();
  const { cloud } = sandbox;
  const charts = new Charts({ ...process.env, KEELSON_CHART_DIR: standInCharts() }, toolchain);
  const options = { world: { ...sandbox.world, charts, workloads: new WorkloadsWithoutPods() } };
  const cwd = folderWith();
  const project = (domain?) => {
    const keys = domain && { certificates: { email: "ops@shop.eu" }, dns: { zoneId: ZONE, domain } };
    return load(parse(edited({ "api.public": false, "pools.batch": undefined, ...keys })), { cwd });
  };
  const create = (...records) =>
    changeRecords({ ...cloud.administrator, region: "eu-north-1" }, ZONE, "CREATE", records.flat());
  const left = async () => (await cloud.census("eu-north-1"))["DNS record"].toSorted();

  const wide = await project("shop.eu");
  await cloud.seed(compile(wide).cluster);
  await grantExactly(cloud, wide);
  await up(wide, options);
  await create(
    recordsOfHost("region.apps.shop.eu", BALANCER, OWNER.replace("eu-north-1", "eu-west-1")),
    recordsOfHost("longer.shop.eu", "192.0.2.2", `${OWNER}-2`),
    { Name: "shop.eu", Type: "MX", TTL: 300, ResourceRecords: [{ Value: "10 mail.invalid." }] },
    challengeRecord("apps.shop.eu", "theirs"),
  );
  const foreign = await left();
  await create(
    recordsOfHost("shop.eu", "192.0.2.1", OWNER),
    recordsOfHost("*.apps.shop.eu", BALANCER, OWNER),
    challengeRecord("apps.shop.eu", "ours"),
  );
  const challenge = { apiVersion: "acme.cert-manager.io/v1", kind: "Challenge", metadata: { name: "one" } };
  await (await apiOf(sandbox)).apply("/apis/acme.cert-manager.io/v1/namespaces/default/challenges/one", {
    ...challenge,
    spec: { key: "ours" },
  });

  await expect(up(await project("shop.org"), options)).rejects.toMatchObject({
    diagnostics: [{ rule: "online/hosted-zone" }],
  });
  const narrow = await project("apps.shop.eu");
  const narrowed = await up(narrow, { ...options, allowDataLoss: true });
  expect(recordsIn(narrowed)).toEqual(["shop.eu/A", "_keelson-a.shop.eu/TXT"]);
  expect(narrowed.changes.flatMap(({ loses }) => loses ?? [])).toEqual(["the DNS name shop.eu"]);
  expect(await left()).toHaveLength(foreign.length + 5);

  // The state remembers the zone, and no longer the wider domain.
  const removal = await down(await project(), { ...options, deleteBackups: true });
  expect(recordsIn(removal)).toEqual([
    "*.apps.shop.eu/A",
    "*.apps.shop.eu/AAAA",
    "_acme-challenge.apps.shop.eu/TXT/ours",
    "_keelson-aaaa._wildcard.apps.shop.eu/TXT",
    "_keelson-cname._wildcard.apps.shop.eu/TXT",
  ]);
  expect(removal.notes).toContainEqual(expect.stringMatching(/challenge records at _acme-challenge.apps.shop.eu\./));
  expect(await left()).toEqual(foreign);

  await create(recordsOfHost("late.apps.shop.eu", "192.0.2.1", OWNER));
  await expect(down(narrow, options)).rejects.toThrow(/There is no state.*late\.apps\.shop\.eu\/A/s);
});
