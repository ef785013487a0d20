import { expect, test } from "vitest";
import { standInCharts } from "../support/charts.js";
import { keelsonJson } from "../support/programs.js";
import { edited, folderWith, WEB, WEB_FILES } from "../support/project.js";

test.for(["eks", "kubeadm"])("the web application rehearses on %s", async (distribution) => {
  const cwd = folderWith({ "cluster.yaml": edited({ "kubernetes.distribution": distribution }, WEB), ...WEB_FILES });
  const { ok, steps, stderr } = await keelsonJson(["rehearse"], { cwd, env: { KEELSON_CHART_DIR: standInCharts() } });
  expect(ok, stderr).toBe(true);
  expect(Object.fromEntries(steps.map(({ id, status }) => [id, status]))).toMatchObject({
    replan: "passed",
    charts: "passed",
    leftovers: "passed",
    iam: "passed",
  });
});
