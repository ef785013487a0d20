import { existsSync, readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { EC2 } from "@aws-sdk/client-ec2";
import { ElasticLoadBalancingV2 } from "@aws-sdk/client-elastic-load-balancing-v2";
import { STS } from "@aws-sdk/client-sts";
import { afterAll, expect, test } from "vitest";
import { parse } from "yaml";
import { Names } from "../src/cluster/names.js";
import { down, load, plan, up } from "../src/index.js";
import { removeSandbox } from "../src/sandbox/folder.js";
import { Sandbox } from "../src/sandbox/sandbox.js";
import { Services } from "../src/sandbox/services.js";
import { Parameters } from "../src/tools/aws/parameters.js";
import { keelson, keelsonJson, run } from "./support/programs.js";
import { edited, folderWith } from "./support/project.js";
import { processesIn, untilItSays } from "./support/sandbox.js";

// One cluster in a lasting sandbox, driven as a user would. The tests build on each other.
const FILE = edited({ "pools.batch.manager": "spot-fleet" });
const cwd = folderWith({ "cluster.yaml": FILE });
const folder = join(cwd, ".keelson/spot-lab.sandbox");
const stateFile = (name) => join(folder, "state/spot-lab", name);
const lockFile = join(folder, "sandbox.lock");
const names = new Names("spot-lab");

const inSandbox = (command, ...flags) => keelsonJson([command, "--sandbox", ...flags], { cwd });
const write = (changes) => writeFileSync(join(cwd, "cluster.yaml"), edited(changes, FILE));
const sandbox = () => Sandbox.resume(folder, {});
const access = async () => ({ ...(await sandbox()).cloud.sdkSettings, region: "eu-north-1" });
const census = async () => (await sandbox()).cloud.census("eu-north-1");

afterAll(() => removeSandbox(folder));

test("a second `up` is refused and told who holds the lock; Ctrl-C lets OpenTofu save its state", async () => {
  const first = keelson(["up", "--sandbox", "--yes"], { cwd, detached: true });
  await untilItSays(first, /Created aws_instance/);
  expect((await inSandbox("up", "--yes")).error.message).toMatch(`(process ${first.pid}), who started \`keelson up\``);

  // A terminal signals the whole process group, and people press twice.
  process.kill(-first.pid, "SIGINT");
  await untilItSays(first, /Stopping safely/);
  process.kill(-first.pid, "SIGINT");
  expect(await first).toMatchObject({ exitCode: 1, stderr: expect.stringContaining("error: Interrupted") });
  expect(readFileSync(stateFile("work/apply.log"), "utf8")).not.toContain("Two interrupts");
  expect(existsSync(stateFile("run-lock.json"))).toBe(false);
});

test("the next `up` carries on, with nothing lost and nothing made twice", async () => {
  const result = await inSandbox("up", "--yes");
  expect(result).toMatchObject({ ok: true, exitCode: 0 });
  expect(
    result.changes.filter(({ action, address }) => action === "adopt" || /aws_(vpc|instance)\./.test(address)),
  ).toEqual([]);
  expect(result.steps.filter(({ status }) => status === "skipped")).toMatchObject([
    { id: "network", detail: expect.stringMatching(/cilium.*KEELSON_CHART_DIR/) },
    { id: "nodes", detail: expect.stringContaining("no machines") },
  ]);
  expect((await census()).instance).toHaveLength(4);
});

test("a second `up` changes nothing, and the sandbox wrote no lock file of the user's", async () => {
  const before = [lockFile, stateFile("record.age")].map((file) => readFileSync(file));
  expect(await inSandbox("up", "--yes")).toMatchObject({ ok: true, changed: false, changes: [] });
  expect([lockFile, stateFile("record.age")].map((file) => readFileSync(file))).toEqual(before);
  expect(readdirSync(cwd).sort()).toEqual([".keelson", "cluster.yaml"]);
});

test("state and plans are encrypted, and no key is in the working folder", async () => {
  const [vpc] = (await new EC2(await access()).describeVpcs({ Filters: [{ Name: "tag:Name", Values: ["spot-lab"] }] }))
    .Vpcs;
  for (const name of ["tofu.tfstate", "record.age", "work/keelson.tfplan"]) {
    expect(readFileSync(stateFile(name), "latin1")).not.toMatch(new RegExp(`${vpc.VpcId}|10\\.10\\.0\\.0|^PK`));
  }
  const { passphrase } = JSON.parse(readFileSync(join(folder, "sandbox.json"), "utf8"));
  for (const entry of readdirSync(stateFile("work"), { withFileTypes: true }).filter((entry) => entry.isFile())) {
    const text = readFileSync(stateFile(`work/${entry.name}`), "latin1");
    for (const secret of [passphrase, "PRIVATE KEY"]) expect(text, entry.name).not.toContain(secret);
  }
});

test("`status` lists each pool's live instances, and no made-up node", async () => {
  const result = await inSandbox("status");
  const machine = { state: "running", spot: true, node: "absent" };
  expect(result).toMatchObject({
    exitCode: 0,
    layers: [
      { id: "machines", status: "healthy" },
      { id: "api", status: "healthy" },
      { id: "nodes", status: "skipped" },
      { id: "charts", status: "skipped" },
      { id: "backups", status: "skipped", detail: expect.stringContaining("no machines") },
      { id: "certificates", status: "healthy" },
    ],
    pools: [
      { name: "batch", instances: [{ ...machine, zone: "eu-north-1b" }] },
      { name: "general", instances: [machine, machine] },
    ],
  });
  expect(result.certificates.map(({ daysLeft }) => Math.round(daysLeft / 365))).toEqual([10, 1, 1]);
});

test("`kubeconfig` works with kubectl, and --merge keeps what was there", async () => {
  const KUBECONFIG = join(
    folderWith({
      config: "# mine\nclusters:\n  - name: other\n    cluster: { server: https://other.invalid }\nusers: null\n",
    }),
    "config",
  );
  for (const _ of [1, 2]) await keelson(["kubeconfig", "--sandbox", "--merge"], { cwd, env: { KUBECONFIG } });
  const merged = readFileSync(KUBECONFIG, "utf8");
  expect(merged).toContain("# mine");
  expect(parse(merged).clusters.map(({ name }) => name)).toEqual(["other", "keelson-sandbox.spot-lab"]);
  expect(statSync(KUBECONFIG).mode & 0o777).toBe(0o600);

  const kubectl = async (...args) => (await run("kubectl", args, { cwd: folderWith(), env: { KUBECONFIG } })).stdout;
  expect(await kubectl("get", "nodes", "-o", "name")).toBe("");
  writeFileSync(KUBECONFIG, (await keelson(["kubeconfig", "--sandbox"], { cwd })).stdout);
  await kubectl("create", "secret", "generic", "probe", "--from-literal=a=plain-as-day");
  const wal = join(folder, "control-plane/etcd-data/member/wal");
  const stored = readFileSync(
    join(
      wal,
      readdirSync(wal).find((name) => name.endsWith(".wal")),
    ),
  );
  expect([stored.includes("k8s:enc:secretbox"), stored.includes("plain-as-day")]).toEqual([true, false]);
});

test("`plan` tells drift from edits, and `up` mends both and replaces nothing", async () => {
  const ec2 = new EC2(await access());
  const { SecurityGroupRules } = await ec2.describeSecurityGroupRules({});
  const rule = SecurityGroupRules.find(({ CidrIpv4 }) => CidrIpv4 === "203.0.113.0/24");
  await ec2.revokeSecurityGroupIngress({ GroupId: rule.GroupId, SecurityGroupRuleIds: [rule.SecurityGroupRuleId] });
  write({
    "aws.tags": { team: "other" },
    "aws.zones": ["eu-north-1c", "eu-north-1b", "eu-north-1a"],
    "controlPlane.postBoot": [{ run: "true" }],
  });

  const planned = await inSandbox("plan", "--detailed-exitcode");
  expect(planned.exitCode).toBe(2);
  expect(planned.changes.filter(({ drift }) => drift)).toMatchObject([
    { action: "create", address: expect.stringContaining("203_0_113_0") },
  ]);
  expect(new Set(planned.changes.map(({ action }) => action))).toEqual(new Set(["create", "update"]));
  expect(planned.changes).toContainEqual({ action: "update", address: "aws_vpc.main", attributes: ["tags"] });
  expect(planned.notes).toContainEqual(expect.stringContaining("they hold etcd"));

  const stale = readFileSync(lockFile);
  expect((await inSandbox("up", "--yes")).changes).toEqual(planned.changes);
  expect(await inSandbox("plan", "--detailed-exitcode")).toMatchObject({ exitCode: 0, changed: false });

  const fresh = readFileSync(lockFile);
  writeFileSync(lockFile, stale);
  expect((await inSandbox("plan")).error.message).toMatch(/is stale: it has serial 1, and the last `up` used 2/);
  writeFileSync(lockFile, fresh);
});

test("pools leave a removed zone before its subnet is deleted", async () => {
  write({ "aws.tags": { team: "other" } });
  const { ok, stderr } = await inSandbox("up", "--yes");
  expect(ok).toBe(true);
  expect(stderr).toMatch(/Updated aws_autoscaling_group\.pool_general[\s\S]*Deleted aws_subnet\.private_eu_north_1c/);
});

test("a plan that loses the API's name needs its flag", async () => {
  const { world } = await sandbox();
  const balancers = new ElasticLoadBalancingV2(await access());
  const [{ LoadBalancerArn }] = (await balancers.describeLoadBalancers({ Names: ["api-spot-lab"] })).LoadBalancers;
  await balancers.deleteLoadBalancer({ LoadBalancerArn });
  const project = await load("cluster.yaml", { cwd });
  await expect(up(project, { world })).rejects.toThrow(/create aws_lb\.api_public: loses the API's public name/);
  await up(project, { world, allowDataLoss: true, timeoutSeconds: 120 });
  expect((await inSandbox("status")).layers).toContainEqual(expect.objectContaining({ id: "api", status: "healthy" }));
});

test("`down` with another account's credentials is refused, and keeps the state", async () => {
  const { world } = await sandbox();
  const { Credentials } = await new STS(await access()).assumeRole({
    RoleArn: "arn:aws:iam::999999999999:role/other",
    RoleSessionName: "other",
  });
  const credentials = {
    accessKeyId: Credentials.AccessKeyId,
    secretAccessKey: Credentials.SecretAccessKey,
    sessionToken: Credentials.SessionToken,
  };
  const elsewhere = { ...world, aws: { ...world.aws, credentials } };
  await expect(down(await load("cluster.yaml", { cwd }), { world: elsewhere })).rejects.toThrow(
    /account 123456789012.*999999999999/,
  );
  expect(existsSync(stateFile("record.age"))).toBe(true);
});

test.for([
  [{ "network.pods": "10.200.0.0/16" }, /network\.pods cannot change/],
  [{ "kubernetes.version": "1.36" }, /kubernetes\.version cannot skip a minor/],
  [{ "aws.diskKmsKey": "alias/other" }, /etcd would be without 1 of its 1 member/],
  [{ "aws.region": "eu-west-1", "aws.zones": ["eu-west-1a"], "pools.batch.zones": undefined }, /is up in eu-north-1/],
])("what the cluster would not survive is refused, even with --yes (%#)", async ([changes, message]) => {
  // The sandbox makes any disk key that the file names.
  const world = async () => [{ ...(await census()), key: [] }, readFileSync(lockFile)];
  const before = await world();
  write(changes);
  expect((await inSandbox("up", "--yes", "--allow-data-loss")).error.message).toMatch(message);
  expect(await world()).toEqual(before);
});

test("a refused plan applies nothing; a rename, a namesake and lost secrets are errors", async () => {
  const { world } = await sandbox();
  const project = (changes = {}) => load(parse(edited(changes, FILE)), { cwd });
  const before = await census();
  await expect(
    up(await project({ pools: undefined }), { world, allowDataLoss: true, confirm: () => false }),
  ).rejects.toThrow("Nothing was changed");
  expect(await census()).toEqual(before);

  await expect(plan(await project({ name: "renamed" }), { world })).rejects.toThrow("cannot be renamed");
  const elsewhere = { ...world, folder: folderWith(), lockFile: join(folderWith(), "a.lock") };
  await expect(plan(await project(), { world: elsewhere })).rejects.toThrow(
    /a cluster named spot-lab[\s\S]*aws_vpc\.main/,
  );

  renameSync(stateFile("record.age"), stateFile("away"));
  await expect(plan(await project(), { world })).rejects.toThrow("has lost its record.age");
  renameSync(stateFile("away"), stateFile("record.age"));
  await new Parameters(await access()).remove([`${names.keyFolder}/ca.key`]);
  await expect(plan(await project(), { world })).rejects.toThrow(/keys are missing[\s\S]*ca\.key/);
});

test("`down` works with a dead API server, a mistake in the file and state that OpenTofu could not store, and ends the sandbox", async () => {
  write({ "pools.general.instanceTypes": "oops" });
  writeFileSync(stateFile("work/errored.tfstate"), readFileSync(stateFile("tofu.tfstate")));
  rmSync(stateFile("tofu.tfstate"));
  await new Services(folder, true).stop("kube-apiserver");
  const result = await inSandbox("down", "--yes");
  expect(result.steps).toContainEqual(
    expect.objectContaining({ id: "owners", status: "skipped", detail: expect.stringContaining("Cannot reach") }),
  );
  expect(result).toMatchObject({ ok: true, stderr: expect.stringContaining("Stored the state") });
  expect(result.changes.filter(({ loses }) => loses)).toMatchObject([{ address: "aws_instance.control_plane_1" }]);
  expect([existsSync(folder), processesIn(cwd)]).toEqual([false, []]);
});
