import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { standInCharts } from "../charts.js";
import { CLI } from "../programs.js";
import { folderWith, ROOT } from "../project.js";
import { outlineOf, runTour } from "./tours.js";

/** What was recorded from the release. Never record it again from a later commit. */
export const RELEASE = join(ROOT, "test/fixtures/release-ce345cc");

const recorded = JSON.parse(readFileSync(join(RELEASE, "tours.json"), "utf8"));

/** A command's JSON has every field that the release gave, with its type, and the release's steps in their order. */
export function expectAsReleased(tour, command, document) {
  const [now, then] = [outlineOf(document), recorded[tour][command]];
  expect(
    {
      ok: now.ok,
      missing: then.fields.filter((field) => !now.fields.includes(field)),
      steps: now.steps.filter((id) => then.steps.includes(id)),
    },
    `${command}: ${JSON.stringify(document.error ?? document.steps?.find(({ status }) => status === "failed") ?? "")}`,
  ).toEqual({ ok: then.ok, missing: [], steps: then.steps });
}

/** Runs a tour, holds each command to the release, and gives their JSON. */
export async function expectTourAsReleased(tour, cwd = folderWith()) {
  const documents = await runTour(tour, CLI, cwd, { KEELSON_CHART_DIR: standInCharts() });
  expect(Object.keys(documents)).toEqual(Object.keys(recorded[tour]));
  for (const [command, document] of Object.entries(documents)) expectAsReleased(tour, command, document);
  return documents;
}
