import { readFileSync } from "node:fs";
import { join } from "node:path";
import { EC2 } from "@aws-sdk/client-ec2";
import { expect, test } from "vitest";
import { down, load } from "../src/index.js";
import { compile } from "../src/operations/compile.js";
import { Parameters } from "../src/tools/aws/parameters.js";
import { cacheFolder } from "../src/tools/folders.js";
import { awaitEnd, kill } from "../src/tools/process-id.js";
import { lastProcessIn } from "../src/tools/tofu.js";
import { standInCharts } from "./support/charts.js";
import { keelson, keelsonJson } from "./support/programs.js";
import { edited, folderWith } from "./support/project.js";
import { sandboxForFile, untilItSays } from "./support/sandbox.js";

// The CLI as it runs against AWS, with no --sandbox: only its environment points it at the emulator.
async function setUp(changes) {
  const cwd = folderWith({ "cluster.yaml": edited(changes) });
  const sandbox = await sandboxForFile();
  await sandbox.cloud.seed(compile(await load("cluster.yaml", { cwd })).cluster);
  const env = {
    ...sandbox.cloud.tofuEnvironment,
    PATH: process.env.PATH,
    HOME: folderWith(),
    KEELSON_CACHE_DIR: cacheFolder(process.env),
    KEELSON_CHART_DIR: standInCharts(),
    KEELSON_PASSPHRASE: 'a "passphrase" with ${awkward} \\ parts',
  };
  const options = { cwd, env, extendEnv: false };
  const census = () => sandbox.cloud.census("eu-north-1");
  const access = { ...sandbox.cloud.sdkSettings, region: "eu-north-1" };
  const killUp = async (when) => {
    const child = keelson(["up", "--yes"], options);
    await untilItSays(child, when);
    const tofu = await lastProcessIn(join(cwd, ".keelson/spot-lab/work"));
    return { tofu, killKeelson: () => child.kill("SIGKILL") && child };
  };
  return { cwd, sandbox, options, census, access, killUp };
}

test.concurrent("with state in S3, the `up` after a kill -9 takes back what the state lost", async () => {
  const { cwd, options, census, killUp } = await setUp({
    "state.s3": { bucket: "state" },
    "api.public": false,
    "api.allowCidrs": ["10.200.0.0/24"],
  });
  const before = await census();
  const { tofu, killKeelson } = await killUp(/Created aws_instance/);
  await kill(tofu);
  await killKeelson();
  expect(JSON.parse(readFileSync(join(cwd, "cluster.lock"), "utf8"))).toMatchObject({
    format: 1,
    images: { amd64: expect.stringMatching(/^ami-/) },
  });

  // No machine boots here, so it gets as far as the wait, and shows the machine that it waited for.
  const again = await keelsonJson(["up", "--yes", "--timeout", "1s"], options);
  expect(again.stderr).toMatch(/Taking over the lock[\s\S]*adopt +aws_lb\.api_internal[\s\S]*passed +Apply/);
  expect(again.error.message).toMatch(
    /did not come up within 1 s\. Missing: i-\w+ \(control plane 1\)[\s\S]*The boot log of/,
  );
  const made = Object.entries(await census()).map(([kind, ids]) => [kind, ids.length - before[kind].length]);
  expect(Object.fromEntries(made)).toMatchObject({
    vpc: 1,
    subnet: 4,
    instance: 4,
    role: 2,
    "load balancer": 1,
    "launch template": 2,
    object: 2,
  });
  const { changes } = await keelsonJson(["plan"], options);
  expect(changes.map(({ address }) => address.split(".")[0])).toEqual(["release", "release", "release"]);
  expect(await keelsonJson(["status"], options)).toMatchObject({ ok: false, exitCode: 1 });

  expect(await keelsonJson(["down", "--yes"], options)).toMatchObject({ ok: true });
  expect(await census()).toEqual(before);
});

test.concurrent("after a kill -9, `down` finds by tag what the state lost, names it, and removes only that", async () => {
  const { cwd, sandbox, options, census, access, killUp } = await setUp({});
  await new EC2(access).createVpc({
    CidrBlock: "10.99.0.0/16",
    TagSpecifications: [{ ResourceType: "vpc", Tags: [{ Key: "keelson/cluster", Value: "spot-lab-2" }] }],
  });
  await new Parameters(access).put("/keelson/spot-lab/put-here-by-a-user", "kept", "String");
  const before = await census();
  const { tofu, killKeelson } = await killUp(/Created aws_instance/);
  await kill(tofu);
  await killKeelson();

  const stateless = { ...sandbox.world, folder: folderWith() };
  await expect(down(await load("cluster.yaml", { cwd }), { world: stateless })).rejects.toThrow(
    /no state[\s\S]*aws_vpc\.main +vpc-/,
  );

  const result = await keelsonJson(["down", "--yes"], options);
  expect(result).toMatchObject({ ok: true });
  expect(result.notes.join()).toMatch(/found by their tags:[\s\S]*aws_lb\.api_public +arn:/);
  expect(await census()).toEqual(before);
  expect(await keelsonJson(["down", "--yes"], options)).toMatchObject({ ok: true, changed: false });
});

test.concurrent("when Keelson alone is killed, OpenTofu stops and saves its state", async () => {
  const { options, killUp } = await setUp({});
  const { tofu, killKeelson } = await killUp(/Created aws_subnet/);
  await killKeelson();
  expect(await awaitEnd(tofu, 120_000)).toBe(true);
  const { changes } = await keelsonJson(["plan"], options);
  expect(changes.filter(({ address }) => address === "aws_vpc.main")).toEqual([]);
  expect(changes.filter(({ address }) => address.startsWith("aws_lb_listener"))).toMatchObject([
    { action: "create" },
    { action: "create" },
  ]);
});
