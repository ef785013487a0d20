import fc from "fast-check";
import { expect, test } from "vitest";
import { fitName, Names } from "../../../src/cluster/names.js";

const seed = 20_261_225;
fc.configureGlobal({ seed });

test("every name that a valid file can give suits AWS", () => {
  const label = (longest) =>
    fc
      .oneof(
        fc.stringMatching(/^[a-z0-9]([a-z0-9-]*[a-z0-9])?$/, { size: "large" }),
        fc.constantFrom("sg-1", "internal-a", "aws", "ssm", "a"),
      )
      .filter((name) => name.length <= longest);
  const suits = (cluster, pool) => {
    const names = new Names(cluster);
    for (const scheme of ["internal", "public"])
      expect(names.loadBalancer(scheme)).toMatch(/^(?!internal-)[a-z][a-z0-9-]{0,30}[a-z0-9]$/);
    expect(names.rolePrefix("control-plane")).toMatch(/^[\w+=,.@-]{1,38}$/);
    expect(names.launchTemplatePrefix(pool)).toMatch(/^[\w()./-]{3,99}$/);
    expect(names.securityGroupPrefix("workers")).toMatch(/^(?!sg-)[\w.-]{1,229}$/);
    for (const name of names.machineParameters) expect(name).toMatch(/^\/(?!aws|ssm)[\w./-]+$/);
  };
  fc.assert(fc.property(label(40), label(63), suits), { numRuns: 300 });
  expect(fitName(`${"a".repeat(39)}1`, 32)).not.toBe(fitName(`${"a".repeat(39)}2`, 32));
  expect(new Names("a").of("b-c")).not.toBe(new Names("a-b").of("c"));
});
