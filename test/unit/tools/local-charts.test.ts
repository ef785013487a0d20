import { existsSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Charts } from "../../../src/tools/charts.js";
import { sha256 } from "../../../src/tools/digest.js";
import { folderWith } from "../../support/project.js";

const remote = { kind: "remote", repository: "https://charts.test", name: "web", version: "1.0.0" };

test.for([
  ["a directory", { kind: "path", name: "web" }, "web/values.yaml", "values.yaml"],
  ["an archive", { kind: "path", name: "web.tgz" }, "web.tgz", ""],
  ["a directory in KEELSON_CHART_DIR", remote, "web/values.yaml", "values.yaml"],
  ["an archive in KEELSON_CHART_DIR", remote, "web-1.0.0.tgz", ""],
])("%s that is edited after planning keeps its planned bytes and digest", async ([, chart, file, inChart]) => {
  const folder = folderWith({ [file]: "planned" });
  const charts = new Charts({ KEELSON_CHART_DIR: folder }, undefined);
  const original = await charts.obtain(chart, folder);
  const copy = await charts.obtain(chart, folder, join(folderWith(), "scratch"));
  writeFileSync(join(folder, file), "edited");
  expect(readFileSync(join(copy.path, inChart), "utf8")).toBe("planned");
  expect(copy).toEqual({ ...original, path: copy.path });
});

test("a chart beside the cluster file is copied with what its links lead to, and without the state", async () => {
  const folder = folderWith({
    "Chart.yaml": "chart",
    "Chart.lock": "dependencies",
    "cluster.lock": "pins",
    "templates/a.yaml": "template",
    "templates.txt": "text",
    ".keelson/a/record.age": "state",
    ".git/HEAD": "head",
  });
  const shared = folderWith({ "values.yaml": "shared" });
  symlinkSync(join(shared, "values.yaml"), join(folder, "values.yaml"));
  symlinkSync(shared, join(folder, "library"));
  symlinkSync(folder, join(folder, "templates/loop"));
  const chart = { kind: "path", name: "." };
  const { path, digest } = await new Charts({}, undefined).obtain(chart, folder, join(folder, "scratch"));
  writeFileSync(join(shared, "values.yaml"), "edited");

  for (const name of ["values.yaml", "library/values.yaml"])
    expect(readFileSync(join(path, name), "utf8")).toBe("shared");
  expect([".keelson", ".git", "scratch"].filter((name) => existsSync(join(path, name)))).toEqual([]);
  // Releases carry this digest as a label, so its form must not change.
  const hashed = {
    "Chart.lock": "dependencies",
    "Chart.yaml": "chart",
    "templates.txt": "text",
    "templates/a.yaml": "template",
    "values.yaml": "shared",
  };
  const lines = Object.entries(hashed).map(([name, content]) => `${sha256(content)} ${name}`);
  expect(digest).toBe(sha256(lines.join("\n")));
});
