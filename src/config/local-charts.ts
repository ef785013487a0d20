/** Helm reads a local chart itself. The loader checks that the chart exists, and that it has not been emptied. */
import { existsSync, statSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { quote } from "../words.js";
import { isBlankYaml } from "./blank.js";
import { type Path, startsWith } from "./diagnostic.js";
import { within } from "./folders.js";
import type { Problem } from "./problems.js";
import { describeFailure, filesBelow, readBounded } from "./read.js";
import { isPath } from "./schema/charts.js";
import type { Validated } from "./validate.js";

export function* localChartProblems({ spec, gaps, asWritten }: Validated, folder: string): Generator<Problem> {
  for (const [name, written] of Object.entries(spec.charts ?? {})) {
    const repository = asWritten(["charts", name, "repository"]);
    if (!isPath(written) || gaps.some((gap) => startsWith(gap, repository))) continue;
    const [location, path] = [resolve(folder, written.chart), asWritten(["charts", name, "chart"])];
    const isArchive = location.endsWith(".tgz");
    const missing = (message: string): Problem => {
      const hint =
        "Write the path of a .tgz archive or of a directory with a Chart.yaml. For a chart from a repository, add `repository`.";
      return { rule: "file/reference", message, hint, path };
    };
    try {
      if (!existsSync(isArchive ? location : join(location, "Chart.yaml")))
        yield missing(`There is no chart at ${quote(written.chart)}`);
      else if (!isArchive) yield* emptyTemplates(location, written.chart, path);
    } catch (error) {
      yield missing(`Cannot read the chart at ${quote(written.chart)}: ${describeFailure(error)}`);
    }
  }
}

function* emptyTemplates(location: string, chart: string, path: Path): Generator<Problem> {
  const filesIn = (part: string): string[] => [...filesBelow(join(location, part))].map((file) => `${part}/${file}`);
  // Helm renders no object from a partial or from the notes.
  const templates = filesIn("templates").filter((file) => !/^_|^NOTES\.txt$/.test(basename(file)));
  const empty = templates.filter((file) => {
    if (!statSync(join(location, file), { throwIfNoEntry: false })?.isFile()) return false;
    const text = readBounded(join(location, file)).toString();
    // An action runs even inside a YAML comment.
    return isBlankYaml(text) && !text.includes("{{");
  });
  if (empty.length === templates.length && filesIn("charts").length + filesIn("crds").length === 0) {
    const message = `The chart ${chart} has no template that holds anything, so \`up\` would delete the release's objects`;
    const hint = "Restore the chart's templates. If you mean to uninstall the release, remove its entry from `charts`.";
    yield { rule: "file/empty", message, hint, path };
    return;
  }
  for (const file of empty) {
    const message = `${within(chart, file)} is empty or has only comments, so \`up\` would delete any objects that it held`;
    yield { rule: "file/possibly-emptied", message, hint: "Restore the template, or delete the file.", path };
  }
}
