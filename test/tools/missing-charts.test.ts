import { expect, test } from "vitest";
import { compile } from "../../src/checks/compile.js";
import { showRehearsal } from "../../src/cli/show-results.js";
import { obtainAvailableCharts } from "../../src/sandbox/missing-charts.js";
import { Charts } from "../../src/tools/charts.js";
import { toolchain } from "../support/programs.js";
import { EXAMPLE, folderWith, projectOf } from "../support/project.js";

const PLAIN = new Proxy({}, { get: () => (text) => text });

/** The lines of a rehearsal's summary that name Cilium's chart. */
async function linesAboutCilium(env, verbose) {
  const project = await projectOf(EXAMPLE);
  const world = { charts: new Charts({ KEELSON_CACHE_DIR: folderWith(), ...env }, toolchain) };
  const { releases } = compile(project).cluster;
  const { explainAbsence } = await obtainAvailableCharts({ world, project }, releases);
  const steps = [{ id: "charts", status: "skipped", seconds: 0, detail: explainAbsence(releases) }];
  return showRehearsal({ ok: true, steps, standIns: [] }, PLAIN, verbose).match(/^.*cilium.*$/gm);
}

test("charts that cannot be reached take one line, and --verbose adds what Helm said", async () => {
  // Helm goes to this proxy for every repository, and nothing listens there.
  const offline = { HTTPS_PROXY: "http://127.0.0.1:9" };
  const summary = expect.stringMatching(/The charts of .* cannot be reached\. Set KEELSON_CHART_DIR to a directory/);
  expect(await linesAboutCilium(offline, false)).toEqual([summary]);
  expect(await linesAboutCilium(offline, true)).toEqual([summary, expect.stringContaining("connection refused")]);
});

test("any other cause is always shown", async () => {
  expect(await linesAboutCilium({ KEELSON_CHART_DIR: folderWith() }, false)).toEqual([
    expect.stringContaining("No chart for"),
    expect.stringContaining("has neither cilium-"),
  ]);
});
