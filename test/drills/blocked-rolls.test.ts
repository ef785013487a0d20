import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { down } from "../../src/index.js";
import { bootedCluster } from "../support/booted.js";

test("a new node that fails stops the roll with the old ones serving, and undoing the edit fixes it", async (context) => {
  const cluster = await bootedCluster(context, {});
  const old = await cluster.workerIds();
  await cluster.withoutAFailedRequest(async () => {
    cluster.edit({ "pools.general.postBoot": [{ run: "exit 3" }] });
    expect((await cluster.run("up", "--yes")).error.message).toMatch(
      /ended with status 3[\s\S]*the old nodes still serve/,
    );
    expect(await cluster.workerIds()).toEqual(expect.arrayContaining(old));
    cluster.edit({ "pools.general.postBoot": undefined });
    await cluster.up();
  });
  expect(await cluster.workerIds()).toHaveLength(2);
  await cluster.succeed("status");
});

test("a disruption budget that blocks a drain is named with its pod, and the node stays", async (context) => {
  const cluster = await bootedCluster(context, {});
  const web = readFileSync(join(cluster.cwd, "web.yaml"), "utf8");
  writeFileSync(join(cluster.cwd, "web.yaml"), web.replace("minAvailable: 1", "minAvailable: 2"));
  await cluster.up();
  await cluster.served();
  cluster.edit({ "pools.general.count": 0 });
  const { error } = await cluster.run("up", "--yes", "--timeout", "25s");
  expect(error.message).toMatch(/was not drained within 25 s[\s\S]*default\/web-\S+: .*disruption budget web needs 2/);
  await cluster.served();

  // `down` terminates the instances that the roll had detached.
  const { world, cloud } = await cluster.sandbox();
  await down(await cluster.project(), { world });
  expect((await cloud.census("eu-north-1")).instance).toEqual([]);
});
