import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { backup, down, listBackups, load, plan, restore, talosconfig, up } from "../src/index.js";
import { compile } from "../src/operations/compile.js";
import { TalosSession } from "../src/operations/talos/session.js";
import { libvirtObstacle } from "../src/sandbox/talos/libvirtd.js";
import { TalosSandbox } from "../src/sandbox/talos/sandbox.js";
import { Charts } from "../src/tools/charts.js";
import { standInCharts } from "./support/charts.js";
import { keelsonJson, run, toolchain } from "./support/programs.js";
import { edited, folderWith, ROOT, TALOS } from "./support/project.js";

// No Talos image can be had, so a stand-in answers for the nodes. libvirtd, talosctl and the API server are real.
const SMALL = { linkerd: undefined, "cilium.hubble": undefined, "pools.workers.count": 1 };
const cwd = folderWith();
const project = (changes = {}) => load(parse(edited({ ...SMALL, ...changes }, TALOS)), { cwd });

function needsLibvirt(context) {
  const obstacle = libvirtObstacle();
  if (obstacle && process.env.CI) throw new Error(obstacle);
  if (obstacle) context.skip(obstacle);
}

async function start(options, charts = standInCharts(), changes = {}) {
  const sandbox = await TalosSandbox.create(options);
  onTestFinished(() => sandbox.close());
  const first = await project(changes);
  await sandbox.prepare(compile(first).cluster);
  const world = { ...sandbox.world, charts: new Charts({ ...process.env, KEELSON_CHART_DIR: charts }, toolchain) };
  let seen = 0;
  const told = async () => {
    const calls = (await sandbox.nodes.calls()).slice(seen);
    seen += calls.length;
    return calls;
  };
  const api = () =>
    TalosSession.with(first, compile(first).cluster, { world }, (session) =>
      session.open().then(() => session.readyApi()),
    );
  return { sandbox, told, api, options: { world, timeoutSeconds: 120 } };
}

test("the example passes every drill of a rehearsal", async (context) => {
  needsLibvirt(context);
  const { steps, standIns, exitCode } = await keelsonJson(["rehearse", "examples/talos-libvirt.yaml", "--strict"], {
    cwd: ROOT,
    env: { KEELSON_CHART_DIR: standInCharts() },
  });
  expect(steps.filter(({ status }) => status !== "passed")).toMatchObject([{ id: "nodes", status: "skipped" }]);
  expect([exitCode, standIns[0]]).toEqual([0, expect.stringMatching(/^No Talos node has been booted/)]);
});

test("`up` goes on after a kill behind each call, and bootstraps once", async () => {
  const { sandbox, told, options } = await start({ noGuests: "Not wanted" });
  const one = await project({ "controlPlane.count": 1 });
  const killed = new Set();
  const talosctl = (program) => async (args) => {
    const answer = await options.world.guests.talosctl(program)(args);
    const call = `${args[0]} ${args.find((arg) => arg.startsWith("--nodes"))}`;
    if (["version", "etcd"].includes(args[0]) || killed.has(call)) return answer;
    killed.add(call);
    throw new Error("Killed");
  };
  const world = { ...options.world, guests: { ...options.world.guests, talosctl } };
  for (let kills = 0; kills < 4; kills++) await expect(up(one, { ...options, world })).rejects.toThrow("Killed");
  await up(one, { ...options, world });
  const twice = (call) => [call, call];
  expect(await told()).toEqual([
    ...twice("apply-config control-plane-1"),
    "bootstrap control-plane-1",
    ...twice("kubeconfig control-plane-1"),
    ...twice("apply-config workers-1"),
  ]);
  expect(await plan(one, options)).toMatchObject({ changed: false });

  const files = readdirSync(options.world.folder, { recursive: true, withFileTypes: true }).filter((file) =>
    file.isFile(),
  );
  // PEM text, plain or in base64.
  const holdsKey = ({ parentPath, name }) =>
    /PRIVATE KEY-|LS0tLS1CRUdJTi/.test(readFileSync(join(parentPath, name), "latin1"));
  expect([files.some(({ name }) => name === "record.age"), files.filter(holdsKey)]).toEqual([true, []]);
  const config = folderWith({ config: (await talosconfig(one, options)).talosconfig });
  expect((await run("talosctl", ["config", "info", "--talosconfig=config"], { cwd: config })).stdout).toMatch(
    /Endpoints: +10\.17\.3\.10\nRoles: +os:admin/,
  );

  await expect(
    up(
      await project({ "controlPlane.count": 1, "talos.patches": [{ inline: { machine: { sysclts: {} } } }] }),
      options,
    ),
  ).rejects.toThrow(/configuration of control-plane-1 is not valid[\s\S]*sysclts/);
  await expect(up(await project({ "controlPlane.count": 1, "kubernetes.version": "1.33" }), options)).rejects.toThrow(
    "cannot go back",
  );
  expect([await told(), sandbox.libvirtd]).toEqual([[], undefined]);
});

test("a cluster shrinks, mends and upgrades in order, and keeps its disks and others' things", async (context) => {
  needsLibvirt(context);
  const shared = {
    "libvirt.storagePool": "default",
    "libvirt.bridge": "br0",
    "pools.workers.taints": ["a=b:NoSchedule"],
  };
  const { sandbox, told, api, options } = await start({}, undefined, shared);
  const virsh = (...args) => sandbox.libvirtd.virsh(args);
  const apply = async (changes, more) => up(await project({ ...shared, ...changes }), { ...options, ...more });

  await virsh("vol-create-as", "default", "homelab.workers-1.storage.qcow2", "1M");
  await expect(apply()).rejects.toThrow(/did not make them:\n {2}volume homelab.workers-1.storage/);
  await virsh("vol-delete", "homelab.workers-1.storage.qcow2", "default");
  await virsh("vol-create-as", "default", "homelab.mine.qcow2", "1M");
  await apply();
  await told();

  await expect(apply({ "pools.workers.disk.size": "20Gi" })).rejects.toThrow(
    "is 20Gi, and the disk of workers-1 has 40Gi",
  );
  await expect(apply({ "pools.workers.dataDisks": undefined })).rejects.toThrow("loses the data on that disk");

  await virsh("vol-delete", "homelab.workers-1.storage.qcow2", "default");
  await expect(apply()).rejects.toThrow("create volume.homelab.workers-1.storage.qcow2: loses the data");
  await virsh("destroy", "homelab.control-plane-2");
  await virsh("vol-delete", "homelab.control-plane-2.root.qcow2", "default");
  await expect(apply()).rejects.toThrow("loses an etcd member");
  await apply({}, { allowDataLoss: true });
  expect(await told()).toEqual(["etcd remove-member control-plane-1", "apply-config control-plane-2"]);

  const cluster = await api();
  const pods = "/api/v1/namespaces/default/pods";
  await cluster.create("/api/v1/nodes", { metadata: { name: "workers-1" } });
  await cluster.create("/api/v1/namespaces/default/serviceaccounts", { metadata: { name: "default" } });
  const spec = { nodeName: "workers-1", containers: [{ name: "app", image: "app" }] };
  await expect(
    cluster.create(pods, { metadata: { name: "host" }, spec: { ...spec, hostNetwork: true } }),
  ).rejects.toThrow(/PodSecurity "baseline/);
  await cluster.create(pods, { metadata: { name: "app" }, spec });
  const small = { "controlPlane.count": 1, "pools.workers.count": 0 };
  await apply(small, { allowDataLoss: true });
  expect(await told()).toEqual(["etcd leave control-plane-3", "etcd leave control-plane-2"]);
  expect((await cluster.get(`${pods}/app`)).metadata.deletionTimestamp).toBeDefined();
  expect([await cluster.nodes(), await virsh("list", "--all", "--name")]).toEqual([[], "homelab.control-plane-1"]);

  const newer = { ...small, "talos.version": "1.12.7", "kubernetes.version": "1.35.2" };
  await apply(newer);
  expect((await told()).filter((call) => !/^etcd (?!snapshot)/.test(call))).toEqual(
    ["etcd snapshot", "upgrade", "upgrade-k8s", "apply-config"].map((call) => `${call} control-plane-1`),
  );
  expect(await plan(await project({ ...shared, ...newer }), options)).toMatchObject({ changed: false });

  await down(await project(shared), options);
  expect(await virsh("vol-list", "default")).toMatch(/^\s*homelab\.mine\.qcow2 +\S+\s*$/);
});

test("a backup is encrypted, outlives `down`, and is what a restore bootstraps from", async () => {
  const { told, options } = await start({ noGuests: "Not wanted" });
  const [cluster, out] = [await project(), join(folderWith(), "kept.age")];
  const calls = async () => (await told()).filter((call) => /^(reset|bootstrap|etcd snapshot)/.test(call));
  await up(cluster, options);
  await told();
  const { id } = await backup(cluster, { ...options, out });
  expect((await listBackups(cluster, options)).backups).toMatchObject([{ id }]);
  expect(readFileSync(out, "latin1")).toMatch(/^age-encryption(?![\s\S]*(secrets|snapshot))/);

  writeFileSync(`${out}.cut`, readFileSync(out).subarray(0, -1));
  const anyway = { ...options, allowDataLoss: true };
  await expect(restore(cluster, { ...anyway, from: `${out}.cut` })).rejects.toThrow("cannot be decrypted");
  await expect(restore(await project({ "network.pods": "10.200.0.0/16" }), anyway)).rejects.toThrow("network.pods");
  await expect(restore(cluster, options)).rejects.toThrow("loses all that was written");
  await expect(restore(cluster, { ...anyway, confirm: () => false })).rejects.toThrow("Nothing was changed");
  expect(await plan(cluster, options)).toMatchObject({ changed: false });
  await restore(cluster, anyway);
  expect(await calls()).toEqual([
    "etcd snapshot control-plane-1",
    ...Array(3).fill(expect.stringMatching(/^reset control-plane/)),
    "bootstrap from a snapshot control-plane-1",
  ]);
  expect(await plan(cluster, options)).toMatchObject({ changed: false });

  expect((await down(cluster, options)).notes).toContainEqual(expect.stringContaining("keeps its 1 backup"));
  await down(cluster, { ...options, deleteBackups: true });
  expect((await listBackups(cluster, options)).backups).toEqual([]);
});

describe("with upstream's chart and CRDs", () => {
  test("an inline Cilium is taken over, later changes reach it, and the real CRDs take the pools", async (context) => {
    const [charts, crds] = [process.env.UPSTREAM_CHART_DIR, join(ROOT, "../shared/upstream/cilium-crds")];
    if (!charts || !existsSync(crds)) context.skip("needs the upstream charts in KEELSON_CHART_DIR, and Cilium's CRDs");
    const inline = { "controlPlane.count": 1, "cilium.install": "inline" };
    const { api, told, options } = await start({ noGuests: "Not wanted" }, charts);
    await up(await project(inline), options);
    expect(await plan(await project(inline), options)).toMatchObject({ changed: false });
    const cluster = await api();
    const config = () => cluster.get("/api/v1/namespaces/kube-system/configmaps/cilium-config");
    const jobs = await cluster.list("/apis/batch/v1/namespaces/kube-system/jobs");
    expect(jobs.map(({ metadata }) => metadata.managedFields.map(({ manager }) => manager))).toEqual([["helm"]]);
    expect((await config()).metadata.managedFields.map(({ manager }) => manager)).toContain("talos");
    expect((await config()).data).toMatchObject({
      "enable-l2-announcements": "true",
      devices: "en+ eth+",
      "enable-ingress-controller": "true",
    });

    await told();
    await up(await project({ ...inline, "cilium.ingress": undefined }), options);
    expect((await config()).data).not.toHaveProperty("enable-ingress-controller");
    expect(await told()).toEqual(["apply-config control-plane-1"]);

    for (const name of readdirSync(crds).filter((file) => file.endsWith(".yaml"))) {
      const crd = parse(readFileSync(join(crds, name), "utf8"));
      const path = `/apis/apiextensions.k8s.io/v1/customresourcedefinitions/${crd.metadata.name}`;
      await cluster.remove(path);
      await expect.poll(() => cluster.get(path), { timeout: 60_000 }).toBeUndefined();
      await cluster.apply(path, crd);
    }
    const wrong = {
      apiVersion: "cilium.io/v2alpha1",
      kind: "CiliumL2AnnouncementPolicy",
      metadata: { name: "x" },
      spec: { interface: 1 },
    };
    const refusal = () => cluster.apply("/apis/cilium.io/v2alpha1/ciliuml2announcementpolicies/x", wrong).catch(String);
    await expect.poll(refusal, { timeout: 60_000 }).toMatch(/not declared in schema/);
    await up(await project({ ...inline, "cilium.addressPools.more": { cidr: "10.17.3.64/28" } }), options);
    expect(await cluster.list("/apis/cilium.io/v2/ciliumloadbalancerippools")).toHaveLength(2);
    expect(await cluster.list("/apis/cilium.io/v2alpha1/ciliuml2announcementpolicies")).toHaveLength(1);
  });
});
