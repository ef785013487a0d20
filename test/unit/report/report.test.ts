import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { compile } from "../../../src/checks/compile.js";
import { explainAddons } from "../../../src/report/addons.js";
import { keelson } from "../../support/programs.js";
import { COMPANY_FILES, EXAMPLE, folderWith, projectOf } from "../../support/project.js";
import { SCENARIOS } from "../../support/report-scenarios.js";

test.for(SCENARIOS)("every derived value of %s has its reason", async ([, text]) => {
  const { cluster, spec } = compile(await projectOf(text, COMPANY_FILES));
  const values = explainAddons(cluster, spec).flatMap(({ name, values }) => values.map((one) => ({ name, ...one })));
  expect([values.length > 10, values.filter(({ reason }) => !reason)]).toEqual([true, []]);
});

test("`report` replaces an earlier report, and no other file", async () => {
  const cwd = folderWith({ "cluster.yaml": EXAMPLE });
  for (const _ of [1, 2]) await keelson(["report", "--out", "page.html"], { cwd, reject: true });
  expect((await keelson(["report", "--out", "cluster.yaml"], { cwd })).stderr).toContain("not a Keelson report");
  expect(readFileSync(join(cwd, "cluster.yaml"), "utf8")).toBe(EXAMPLE);
});
