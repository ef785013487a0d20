import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { standInCharts } from "../support/charts.js";
import { needsEdges } from "../support/edges.js";
import { keelsonJson } from "../support/programs.js";
import { folderWith, ROOT } from "../support/project.js";

test("the Wavelength example passes every drill of a rehearsal", { timeout: 1_800_000 }, async (context) => {
  needsEdges(context);
  const page = join(folderWith(), "page.html");
  const { steps, exitCode } = await keelsonJson(
    ["rehearse", "examples/wavelength-eks.yaml", "--strict", "--report", page],
    {
      cwd: ROOT,
      env: { KEELSON_CHART_DIR: standInCharts() },
    },
  );
  expect(steps.filter(({ status }) => status !== "passed")).toMatchObject([{ id: "nodes", status: "skipped" }]);
  expect(steps.filter(({ id }) => id.startsWith("edge-"))).toHaveLength(9);
  expect(exitCode).toBe(0);
  expect(readFileSync(page, "utf8").match(/class="chart"/g)).toHaveLength(7);
});
