import { readFileSync, writeFileSync } from "node:fs";
import { EC2 } from "@aws-sdk/client-ec2";
import { expect, test } from "vitest";
import { clusterForTest } from "../support/persistent.js";
import { edited } from "../support/project.js";

const FILE = edited({ "pools.batch.manager": "spot-fleet" });

test("`plan` tells drift from edits, and `up` mends both and replaces nothing", async () => {
  const { run: inSandbox, write, access, lockFile } = await clusterForTest(FILE);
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

  // Pools leave a removed zone before its subnet is deleted.
  write({ "aws.tags": { team: "other" } });
  const { ok, stderr } = await inSandbox("up", "--yes");
  expect(ok).toBe(true);
  expect(stderr).toMatch(/Updated aws_autoscaling_group\.pool_general[\s\S]*Deleted aws_subnet\.private_eu_north_1c/);
});
