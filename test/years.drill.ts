import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { S3 } from "@aws-sdk/client-s3";
import { beforeEach, expect, test } from "vitest";
import { down, load, restore } from "../src/index.js";
import { bootedCluster } from "./support/booted.js";
import { needsLab } from "./support/lab.js";

// One cluster's life on booted machines. The tests build on each other.
const cluster = bootedCluster({ "kubernetes.version": "1.33.4" });
const up = (...flags) => cluster.succeed("up", "--yes", ...flags);
const ids = (machines) => machines.map(({ id }) => id).sort();
const workers = async () => ids((await cluster.machines()).workers);
const nodes = async () => (await cluster.api()).nodes();
const SECRETS = "/api/v1/namespaces/default/secrets";

beforeEach(needsLab);

test("it comes up", async () => {
  await up("--nodes");
  await cluster.served();
});

test("a pool rolls with no failed request, and finishes after a kill", async () => {
  const old = await workers();
  cluster.edit({ "pools.general.labels.workload": "other" });
  await cluster.withoutAFailedRequest(async () => {
    await cluster.kill("up", /Drained and ended/, async () =>
      (await cluster.machines()).workers.some(({ madeWith }) => madeWith === "released"),
    );
    expect((await up()).changes).toMatchObject([
      { address: "pool.general", attributes: [expect.stringContaining("an earlier `up` left")] },
    ]);
  });
  expect((await workers()).filter((id) => !old.includes(id))).toHaveLength(2);
  expect((await nodes()).map(({ metadata }) => metadata.labels.workload).sort()).toEqual(["other", "other", undefined]);
});

test("a new node that fails stops the roll with the old ones serving, and undoing the edit mends it", async () => {
  const old = await workers();
  await cluster.withoutAFailedRequest(async () => {
    cluster.edit({ "pools.general.postBoot": [{ run: "exit 3" }] });
    expect((await cluster.run("up", "--yes")).error.message).toMatch(
      /ended with status 3[\s\S]*the old nodes still serve/,
    );
    expect(await workers()).toEqual(expect.arrayContaining(old));
    cluster.edit({ "pools.general.postBoot": undefined });
    await up();
  });
  expect(await workers()).toHaveLength(2);
  await cluster.succeed("status");
});

test("1.33.4 upgrades to 1.34.3 with no failed request, and finishes after kills", async () => {
  cluster.edit({ "kubernetes.version": "1.34.3" });
  await cluster.withoutAFailedRequest(async () => {
    const [member] = (await cluster.machines()).members;
    await cluster.kill("up", /Took the backup/, () => cluster.on(member, "pgrep -f '^kubeadm upgrade apply'"));
    await cluster.kill("up", /Drained and ended/);
    await up();
  });
  expect((await nodes()).map(({ status }) => status.nodeInfo.kubeletVersion)).toEqual(Array(3).fill("v1.34.3"));
  expect((await (await cluster.api()).get("/version")).gitVersion).toBe("v1.34.3");
  expect((await cluster.succeed("backup", "--list")).backups.length).toBeGreaterThan(0);
  expect(await cluster.succeed("plan")).toMatchObject({ changed: false, notes: [] });
  cluster.edit({ "kubernetes.version": "1.33.4" });
  expect((await cluster.run("plan")).error.message).toMatch("cannot go back from 1.34.3");
  cluster.edit({ "kubernetes.version": "1.34.3" });
});

test("an object is written, backed up, lost with the control plane, restored and read", async () => {
  const api = await cluster.api();
  await api.create(SECRETS, { metadata: { name: "before" }, stringData: { word: "marmalade" } });
  await cluster.succeed("backup", "--out", "kept.age");
  expect(readFileSync(join(cluster.cwd, "kept.age"), "latin1")).toMatch(
    /^age-encryption(?![\s\S]*(registry|PRIVATE KEY))/,
  );
  await api.create(SECRETS, { metadata: { name: "after" } });
  expect((await cluster.run("restore", "--yes")).error.hint).toContain("--allow-data-loss");

  // One worker is in the backup, and one comes after it.
  const {
    members,
    workers: [stays, goes],
  } = await cluster.machines();
  const instances = await cluster.instances();
  await instances.terminate(goes.id);
  await up();
  await instances.terminate(members[0].id);
  expect((await cluster.run("up", "--yes")).error.hint).toContain("keelson restore");

  await cluster.kill("restore", /Created aws_instance.control_plane_1/);
  await up();
  const restored = await cluster.api();
  expect([atob((await restored.get(`${SECRETS}/before`)).data.word), await restored.get(`${SECRETS}/after`)]).toEqual([
    "marmalade",
    undefined,
  ]);
  await cluster.served();
  expect(await workers()).toEqual(expect.arrayContaining([stays.id]));
  await cluster.succeed("status");
  expect(await cluster.succeed("plan")).toMatchObject({ changed: false });
});

test("the control plane renews its certificates, and takes a backup only when one is due", async () => {
  const [member] = (await cluster.machines()).members;
  const ends = async () =>
    Object.fromEntries((await cluster.run("status")).certificates.map(({ name, notAfter }) => [name, notAfter]));
  const count = async () => (await cluster.succeed("backup", "--list")).backups.length;
  const maintain = () =>
    cluster.on(member, "systemctl is-active keelson-maintain.timer && systemctl start keelson-maintain");
  const before = await count();
  await maintain();
  const first = await ends();
  expect([await count(), first[`control plane ${member.id}`]]).toEqual([before, expect.any(String)]);

  // Seen from a year ahead, they are about to end.
  await cluster.on(member, "/opt/keelson/renew.sh 400");
  await cluster.until(async () => {
    const now = await ends();
    return ["API server", "admin client", `control plane ${member.id}`].every((name) => now[name] > first[name]);
  });

  const s3 = new S3(await cluster.access());
  const object = { Bucket: "keelson-backups-spot-lab-123456789012-eu-north-1", Key: "settings.json" };
  const settings = JSON.parse(await (await s3.getObject(object)).Body.transformToString());
  await s3.putObject({ ...object, Body: JSON.stringify({ ...settings, everySeconds: 1 }) });
  await maintain();
  expect(await count()).toBeGreaterThan(before);
  await s3.putObject({ ...object, Body: JSON.stringify(settings) });

  await (await cluster.api()).merge(`/api/v1/nodes/${member.id}`, {
    metadata: { annotations: { "keelson/certificates-end": new Date(Date.now() + 13 * 86_400_000).toUTCString() } },
  });
  expect((await cluster.run("status")).layers).toContainEqual({
    id: "certificates",
    status: "unhealthy",
    detail: `control plane ${member.id} expires in 12 days`,
  });
  await maintain();
});

test("a disruption budget that blocks a drain is named with its pod, and the node stays", async () => {
  const web = readFileSync(join(cluster.cwd, "web.yaml"), "utf8");
  writeFileSync(join(cluster.cwd, "web.yaml"), web.replace("minAvailable: 1", "minAvailable: 2"));
  await up();
  await cluster.served();
  cluster.edit({ "pools.general.count": 0 });
  const { error } = await cluster.run("up", "--yes", "--timeout", "25s");
  expect(error.message).toMatch(/was not drained within 25 s[\s\S]*default\/web-\S+: .*disruption budget web needs 2/);
  await cluster.served();
});

test("`down` ends what that left, and keeps the backups; a file of one brings the cluster back", async () => {
  cluster.edit({ "pools.general.count": 1 });
  const [project, { world, cloud }] = [await load("cluster.yaml", { cwd: cluster.cwd }), await cluster.sandbox()];
  expect((await down(project, { world })).notes).toContainEqual(expect.stringMatching(/keeps its \d+ backups/));
  expect(await cloud.census("eu-north-1")).toMatchObject({
    instance: [],
    bucket: [expect.stringContaining("backups")],
  });

  await restore(project, { world, from: join(cluster.cwd, "kept.age") });
  expect(atob((await (await cluster.api()).get(`${SECRETS}/before`)).data.word)).toBe("marmalade");
  await down(project, { world });
  await down(project, { world, deleteBackups: true });
  expect(await cloud.census("eu-north-1")).toMatchObject({ bucket: [], parameter: [] });
});
