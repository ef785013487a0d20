import { expect, test } from "vitest";
import { colorsFor, STDOUT } from "../../../src/cli/output.js";
import { showPlan } from "../../../src/cli/show-results.js";

test("a half-created resource is never shown as changed outside Keelson", () => {
  const show = (marks) => {
    const changes = [{ address: "aws_lb.api", action: "replace", drift: true, ...marks }];
    return showPlan({ where: "here", changed: true, changes, notes: [] }, colorsFor(STDOUT));
  };
  expect(show({})).toContain("changed outside Keelson");
  expect(show({ unfinished: true })).toContain("its creation did not finish");
  expect(show({ unfinished: true })).not.toContain("changed outside Keelson");
});
