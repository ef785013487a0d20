import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { EC2 } from "@aws-sdk/client-ec2";
import { afterAll, describe, expect, test } from "vitest";
import { compile } from "../src/operations/compile.js";
import { removeSandbox } from "../src/sandbox/folder.js";
import { locate } from "../src/sandbox/lab/cgroups.js";
import { clusterObstacle, sizeObstacle } from "../src/sandbox/nodes/requirements.js";
import { Sandbox } from "../src/sandbox/sandbox.js";
import { Services } from "../src/sandbox/services.js";
import { cacheFolder } from "../src/tools/folders.js";
import { poll } from "../src/tools/poll.js";
import { cgroupsOf, hostSettings, needsLab } from "./support/lab.js";
import { CLI, keelson } from "./support/programs.js";
import { EXAMPLE, edited, folderWith, projectOf } from "./support/project.js";
import { processesIn } from "./support/sandbox.js";

const clusterOf = async (changes) => compile(await projectOf(edited(changes))).cluster;
const until = (ask) => poll(async () => (await ask()) || undefined, { milliseconds: 180_000, interval: 200 });

describe("what the lab refuses", () => {
  test.for([
    [{ "pools.batch.runtime": "cri-o" }, /pools\.batch uses CRI-O/],
    [{ "kubernetes.version": "1.35" }, /controlPlane has Kubernetes 1\.35, and the lab can boot only 1\.29/],
    [{ "pools.batch.postBoot": [{ url: "https://192.0.2.9/a", sha256: "a".repeat(64) }] }, /postBoot\[0\].*IP address/],
  ])("a cluster that it cannot boot (%#)", async ([changes, message]) => {
    expect(clusterObstacle(await clusterOf(changes))?.message).toMatch(message);
  });

  test("more machines than the computer can hold", async (context) => {
    if (process.platform !== "linux") context.skip("needs Linux");
    expect(
      sizeObstacle(await clusterOf({ "pools.general.count": 200, "network.pods": "10.128.0.0/12" }))?.message,
    ).toMatch(/^Booting 202 machines needs/);
  });

  test("a user who is not root is told so, and nothing is started", async (context) => {
    if (process.platform !== "linux") context.skip("needs Linux");
    const cwd = folderWith({ "cluster.yaml": EXAMPLE, "user.cjs": "process.geteuid = () => 1000;" });
    const env = { NODE_OPTIONS: `--require ${join(cwd, "user.cjs")}` };
    const { stderr, exitCode } = await keelson(["up", "--sandbox", "--nodes", "--yes"], { cwd, env });
    expect([exitCode, stderr]).toEqual([1, expect.stringMatching(/Booting nodes needs root\n.*sudo/)]);
    expect(existsSync(join(cwd, ".keelson"))).toBe(false);
  });
});

describe("a process's cgroups", () => {
  const mount = (root, point, type, options) => `30 25 0:26 ${root} ${point} rw - ${type} cgroup rw,${options}`;

  test("under v2", () => {
    expect(locate(mount("/", "/sys/fs/cgroup", "cgroup2", "nsdelegate"), "0::/user.slice/a:b.scope\n")).toEqual({
      version: 2,
      folders: ["/sys/fs/cgroup/user.slice/a:b.scope"],
    });
  });

  test("under v1, with joined controllers, a named hierarchy and a mount of only a part", () => {
    const mounts = [
      mount("/", "/sys/fs/cgroup/cpu,cpuacct", "cgroup", "cpu,cpuacct"),
      mount("/", "/sys/fs/cgroup/cpuset", "cgroup", "cpuset"),
      mount("/box", "/sys/fs/cgroup/systemd", "cgroup", "xattr,name=systemd"),
      mount("/", "/sys/fs/cgroup/unified", "cgroup2", "nsdelegate"),
      mount("/", "/mnt/elsewhere", "cgroup", "cpuset"),
    ];
    expect(locate(mounts.join("\n"), "3:cpuset:/\n2:cpu,cpuacct:/a\n1:name=systemd:/box/b\n0::/c\n")).toEqual({
      version: 1,
      folders: ["cpu,cpuacct/a", "cpuset", "systemd/b", "unified/c"].map((path) => `/sys/fs/cgroup/${path}`),
    });
  });
});

// One machine with user data of the test's own. The tests build on each other.
describe("a machine in the lab", () => {
  const folder = join(folderWith(), "sandbox");
  const USER_DATA = `#!/bin/bash
sysctl -w vm.max_map_count=123456 kernel.panic=77 net.ipv4.ip_forward=1
base=$AWS_EC2_METADATA_SERVICE_ENDPOINT/latest
token=$(curl -s -X PUT -H 'X-aws-ec2-metadata-token-ttl-seconds: 9' "$base/api/token")
echo "id $(curl -s -H "X-aws-ec2-metadata-token: $token" "$base/meta-data/instance-id")," \\
  "without a token $(curl -s -w '%{http_code}' "$base/meta-data/instance-id"), from $(cloud-id)" >/root/said
`;
  let sandbox;
  let cluster;
  let ec2;
  let id;
  let before;
  const inMachine = (...command) =>
    execFileSync("nsenter", ["--all", `--target=${sandbox.lab.initOf(id)}`, "env", "-i", ...command]).toString();
  const booted = (earlier) =>
    until(async () => {
      const init = sandbox.lab.initOf(id);
      return init && init !== earlier && existsSync(`/proc/${init}/root/run/cloud-init/result.json`);
    });

  afterAll(() => removeSandbox(folder));

  test("runs its user data, learns its identity, and changes no setting of the host", async (context) => {
    needsLab(context);
    before = hostSettings();
    cluster = await clusterOf({});
    sandbox = await Sandbox.lasting(folder, { nodes: true });
    await sandbox.prepare(cluster);
    ec2 = new EC2({ ...sandbox.cloud.sdkSettings, region: cluster.aws.region });
    const request = { ImageId: "ami-00000000000a3d640", MinCount: 1, MaxCount: 1, UserData: btoa(USER_DATA) };
    id = (await ec2.runInstances(request)).Instances[0].InstanceId;
    await booted();
    expect(String(await sandbox.lab.read(id, "/root/said"))).toBe(`id ${id}, without a token 401, from nocloud\n`);
    expect(inMachine("/usr/sbin/sysctl", "-n", "vm.max_map_count")).toBe("123456\n");
    expect(hostSettings()).toEqual(before);
  });

  test("has a router that leads only to machines", (context) => {
    needsLab(context);
    const [{ pid }] = processesIn(folder).filter(({ command }) => /^\S+node \S+lab\.mjs inside/.test(command));
    const ip = (what) => JSON.parse(execFileSync("nsenter", ["--net", `--target=${pid}`, "ip", "-json", what]));
    expect(ip("link").map(({ ifname }) => ifname)).toEqual(["lo", "machine1"]);
    expect(ip("route")).toMatchObject([{ dev: "machine1", dst: expect.stringMatching(/^[\d.]+$/) }]);
  });

  test("keeps its disk through a reboot, and through a crash of the lab", async (context) => {
    needsLab(context);
    inMachine("/bin/sh", "-c", "echo kept >/root/said");
    let init = sandbox.lab.initOf(id);
    inMachine("/usr/bin/systemctl", "--no-block", "reboot");
    expect(await booted(init)).toBe(true);

    init = sandbox.lab.initOf(id);
    const cgroups = cgroupsOf(folder);
    await new Services(folder, true).stop("lab");
    await sandbox.prepare(cluster);
    expect(await booted(init)).toBe(true);
    expect(inMachine("/bin/cat", "/root/said")).toBe("kept\n");
    expect(cgroups.filter(existsSync)).toEqual([]);
  });

  test("ends its instance by powering off, and the lab leaves nothing", async (context) => {
    needsLab(context);
    inMachine("/usr/bin/systemctl", "--no-block", "poweroff");
    expect(await until(async () => (await sandbox.cloud.census(cluster.aws.region)).instance.length === 0)).toBe(true);
    const cgroups = cgroupsOf(folder);
    await sandbox.close();
    expect([cgroups.filter(existsSync), processesIn(folder), hostSettings()]).toEqual([[], [], before]);
  });
});

test.for(["SIGINT", "SIGKILL"])("%s during a boot leaves no process, mount or cgroup", async (signal, context) => {
  needsLab(context);
  const before = hostSettings();
  const cwd = folderWith({ "cluster.yaml": edited({ pools: undefined, "aws.nat": "none" }) });
  const child = spawn(process.execPath, [CLI, "rehearse", "--nodes"], { cwd, detached: true, stdio: "ignore" });
  const ended = once(child, "exit");
  const folder = await until(() => sandboxOf(child.pid));
  await until(() =>
    processesIn(folder).some(({ command }) =>
      command.includes("systemd-nspawn --quiet --directory /run/root --machine i-"),
    ),
  );
  const cgroups = cgroupsOf(folder);
  expect(cgroups.filter(existsSync)).toEqual(cgroups);

  process.kill(-child.pid, signal);
  await ended;
  // After a kill, the lab's keeper tidies up by itself.
  if (signal === "SIGKILL") await until(() => processesIn(folder).length === 0);
  expect([cgroups.filter(existsSync), processesIn(folder), hostSettings()]).toEqual([[], [], before]);
  await removeSandbox(folder);
});

/** The folder of the rehearsal that a process holds. */
function sandboxOf(pid) {
  const parent = join(cacheFolder(process.env), "rehearsals");
  return (existsSync(parent) ? readdirSync(parent) : [])
    .map((name) => join(parent, name))
    .find((folder) => {
      const manifest = join(folder, "sandbox.json");
      return existsSync(manifest) && JSON.parse(readFileSync(manifest, "utf8")).holder?.pid === pid;
    });
}
