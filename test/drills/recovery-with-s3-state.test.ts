import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { kill } from "../../src/tools/process-id.js";
import { killableRun } from "../support/killable.js";
import { keelsonJson } from "../support/programs.js";

test("with state in S3, the `up` after a kill -9 takes back what the state lost", async () => {
  const { cwd, options, census, killUp } = await killableRun({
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
  const present = await census();
  const made = Object.entries(present).map(([kind, ids]) => [kind, ids.length - before[kind].length]);
  expect(Object.fromEntries(made)).toMatchObject({
    vpc: 1,
    subnet: 4,
    instance: 4,
    role: 2,
    "load balancer": 1,
    "launch template": 2,
    bucket: 1,
  });
  expect(present.object.toSorted()).toEqual([
    expect.stringMatching(/^keelson-backups-.*\/keys\/age1\w+\.age$/),
    expect.stringMatching(/^keelson-backups-.*\/settings\.json$/),
    expect.stringMatching(/^state\/.*\/record\.age$/),
    expect.stringMatching(/^state\/.*\/tofu\.tfstate$/),
  ]);
  const { changes } = await keelsonJson(["plan"], options);
  expect(changes.map(({ address }) => address.split(".")[0])).toEqual(["release", "release", "release"]);
  expect(await keelsonJson(["status"], options)).toMatchObject({ ok: false, exitCode: 1 });

  expect(await keelsonJson(["down", "--yes"], options)).toMatchObject({ ok: true });
  expect(await census()).toEqual(before);
});
