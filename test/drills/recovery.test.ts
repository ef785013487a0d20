import { EC2 } from "@aws-sdk/client-ec2";
import { expect, test } from "vitest";
import { down, load } from "../../src/index.js";
import { Parameters } from "../../src/tools/aws/parameters.js";
import { kill, waitForExit } from "../../src/tools/process-id.js";
import { killableRun } from "../support/killable.js";
import { keelsonJson } from "../support/programs.js";
import { folderWith } from "../support/project.js";

test("after a kill -9, `down` finds by tag what the state lost, names it, and removes only that", async () => {
  const { cwd, sandbox, options, census, access, killUp } = await killableRun({});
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

test("when Keelson alone is killed, OpenTofu stops and saves its state", async () => {
  const { options, killUp } = await killableRun({});
  const { tofu, killKeelson } = await killUp(/Created aws_subnet/);
  await killKeelson();
  expect(await waitForExit(tofu, 120_000)).toBe(true);
  const { changes } = await keelsonJson(["plan"], options);
  expect(changes.filter(({ address }) => address === "aws_vpc.main")).toEqual([]);
  expect(changes.filter(({ address }) => address.startsWith("aws_lb_listener"))).toMatchObject([
    { action: "create" },
    { action: "create" },
  ]);
});

test("after Ctrl-C in the provider's waits, the state has lost nothing", async () => {
  const { options, killUp } = await killableRun({});
  const { child } = await killUp(/Created aws_instance/);
  child.kill("SIGINT");
  expect((await child).stderr).toContain("error: Interrupted");
  const { changes } = await keelsonJson(["plan"], options);
  expect(changes.filter(({ action, address }) => action === "adopt" || /aws_(vpc|instance)\./.test(address))).toEqual(
    [],
  );
});
