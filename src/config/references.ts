import { existsSync, readdirSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { quote } from "../words.js";
import { type Path, startsWith } from "./diagnostic.js";
import { type FileSet, fileSets, within } from "./folders.js";
import type { Problem } from "./problems.js";
import { describeFailure, readBounded } from "./read.js";
import { isPath } from "./schema/charts.js";
import type { Spec } from "./schema/cluster.js";
import type { Validated } from "./validate.js";

/** Reads the files that a cluster file names `into` the map, and gives what is wrong with them. */
export function* readReferences(content: Validated, folder: string, into: Map<string, Buffer>): Generator<Problem> {
  const problem = (path: Path, name: string, error: unknown): Problem => ({
    rule: "file/reference",
    message: `Cannot read ${quote(name)}: ${describeFailure(error)}`,
    hint: "Write the path of a file, relative to the cluster file, with forward slashes.",
    path: content.asWritten(path),
  });
  const files = [...references(content.spec)].map(([path, name]): [Path, string, number] => [path, name, 1]);
  for (const set of fileSets(content.spec)) {
    try {
      for (const name of namesIn(set, folder)) files.push([set.path, name, set.kind.mebibytes]);
    } catch (error) {
      yield problem(set.path, set.name, error);
    }
  }
  for (const [path, name, mebibytes] of files) {
    try {
      const bytes = into.get(name) ?? readBounded(resolve(folder, name), mebibytes * 2 ** 20);
      if (bytes.length > mebibytes * 2 ** 20) throw new Error(`it is larger than ${mebibytes} MiB`);
      into.set(name, bytes);
    } catch (error) {
      yield problem(path, name, error);
    }
  }
  yield* findCharts(content, folder);
  yield* findImage(content, folder);
}

/** An empty folder is refused, because it would remove all that its files once made. */
function namesIn({ name, kind }: FileSet, folder: string): string[] {
  const path = resolve(folder, name);
  const isFolder = statSync(path).isDirectory();
  const all = isFolder ? readdirSync(path).flatMap((file) => (file.startsWith(".") ? [] : within(name, file))) : [name];
  const names = all.filter((file) => kind.pattern.test(file));
  if (names.length === 0) throw new Error(`it ${isFolder ? "has no" : "is not a"} ${kind.description} file`);
  return names;
}

/** Helm reads a chart on disk. The loader only sees that it is there. */
function* findCharts({ spec, gaps, asWritten }: Validated, folder: string): Generator<Problem> {
  for (const [name, written] of Object.entries(spec.charts ?? {})) {
    if (!isPath(written) || gaps.some((gap) => startsWith(gap, asWritten(["charts", name, "repository"])))) continue;
    const path = resolve(folder, written.chart);
    if (existsSync(path.endsWith(".tgz") ? path : join(path, "Chart.yaml"))) continue;
    yield {
      rule: "file/reference",
      message: `There is no chart at ${quote(written.chart)}`,
      hint: "Write the path of a .tgz or of a folder with a Chart.yaml. For a chart from a repository, add `repository`.",
      path: asWritten(["charts", name, "chart"]),
    };
  }
}

/** It is too large to be an attachment. */
function* findImage({ spec, asWritten }: Validated, folder: string): Generator<Problem> {
  const name = spec.talos?.imageFile;
  if (name === undefined || existsSync(resolve(folder, name))) return;
  const hint = "Write the path of a disk image, relative to the cluster file.";
  yield {
    rule: "file/reference",
    message: `There is no ${quote(name)}`,
    hint,
    path: asWritten(["talos", "imageFile"]),
  };
}

function* references(spec: Spec): Generator<[Path, string]> {
  type Lists = Partial<Record<"postBoot" | "patches", readonly { readonly file?: string }[]>>;
  const owners: [Path, Lists | undefined][] = [
    [["talos"], spec.talos],
    [["kubeadm"], spec.kubeadm],
    [["controlPlane"], spec.controlPlane],
    ...Object.entries(spec.pools ?? {}).map(([name, pool]): [Path, Lists] => [["pools", name], pool]),
  ];
  for (const [path, lists] of owners) {
    for (const key of ["postBoot", "patches"] as const) {
      for (const [index, { file }] of (lists?.[key] ?? []).entries()) {
        if (file !== undefined) yield [[...path, key, index, "file"], file];
      }
    }
  }
}
