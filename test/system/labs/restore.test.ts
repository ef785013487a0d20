import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { bootedCluster } from "../../support/booted.js";

const SECRETS = "/api/v1/namespaces/default/secrets";

test("an object is written, backed up, lost with the control plane, restored and read", async (context) => {
  const cluster = await bootedCluster(context, {});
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
  await cluster.up();
  await instances.terminate(members[0].id);
  expect((await cluster.run("up", "--yes")).error.hint).toContain("keelson restore");

  await cluster.kill("restore", /Created aws_instance.control_plane_1/);
  await cluster.up();
  const restored = await cluster.api();
  expect([atob((await restored.get(`${SECRETS}/before`)).data.word), await restored.get(`${SECRETS}/after`)]).toEqual([
    "marmalade",
    undefined,
  ]);
  await cluster.served();
  expect(await cluster.workerIds()).toEqual(expect.arrayContaining([stays.id]));
  await cluster.succeed("status");
  expect(await cluster.succeed("plan")).toMatchObject({ changed: false });
});
