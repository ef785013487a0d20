import { expect, test } from "vitest";
import { standInCharts } from "../support/charts.js";
import { keelsonJson } from "../support/programs.js";
import { ROOT } from "../support/project.js";

test("the example passes with OpenTofu and its provider exactly as they run against AWS", async () => {
  const args = ["rehearse", "examples/spot-kubeadm.yaml", "--strict", "--no-shortcuts"];
  const { steps, exitCode } = await keelsonJson(args, { cwd: ROOT, env: { KEELSON_CHART_DIR: standInCharts() } });
  expect(steps.filter(({ status }) => status !== "passed")).toMatchObject([{ id: "nodes", status: "skipped" }]);
  expect(exitCode).toBe(0);
});
