import { existsSync, statSync } from "node:fs";
import { basename, dirname, extname, isAbsolute, join, resolve } from "node:path";
import { failure } from "../errors.js";
import { listOf } from "../words.js";
import { type DayOptions, resolveToday } from "./day.js";
import { decode } from "./decode.js";
import { type Diagnostic, formatPath, type Position } from "./diagnostic.js";
import { importModule } from "./import-module.js";
import { type Lock, parseLock, RESTORE_LOCK } from "./lock.js";
import { lostSpellings } from "./number-spelling.js";
import { parseYaml } from "./parse-yaml.js";
import { collect, Invalid, LIMITS, type Problem, severityOf, TooManyProblems, Unreadable } from "./problems.js";
import { describeFailure, readBounded } from "./read.js";
import { incompleteValues, readReferences } from "./references.js";
import type { ClusterFile } from "./schema/cluster.js";
import { locate, type Tree, toValue } from "./tree.js";
import { type Validated, validate } from "./validate.js";

/**
 * A cluster file together with the files that it names. Only Helm and the Talos image upload read the user's files
 * later.
 */
export interface Project {
  /** The cluster file's path, as the user wrote it. */
  readonly file: string;
  /** The directory that the cluster file's paths are relative to. */
  readonly folder: string;
  readonly lockFile: string;
  /** The text of a YAML or JSON file. */
  readonly text?: string;
  readonly tree?: Tree;
  /** Absent when the file could not be parsed. */
  readonly content?: Validated;
  /** The contents of the files that the cluster file names, by their path as written. */
  readonly attachments: ReadonlyMap<string, Buffer>;
  readonly lock?: Lock;
  /** The day that support dates are compared with, as YYYY-MM-DD. */
  readonly today: string;
  /** The problems that the loader found. `check` adds the findings of the other rules. */
  readonly diagnostics: readonly Diagnostic[];
}

export interface LoadOptions extends DayOptions {
  /** The directory that relative paths start from. Default: the current directory. */
  readonly cwd?: string;
}

const DEFAULT_FILES = ["cluster.yaml", "cluster.yml", "cluster.json", "cluster.ts"];
const START: Position = { line: 1, column: 1 };

/**
 * Reads a cluster file (`-` is standard input), or takes its content as an object. Mistakes in the content become
 * diagnostics. This function throws only when the file cannot be opened.
 */
export async function load(source?: string | ClusterFile, options: LoadOptions = {}): Promise<Project> {
  const today = resolveToday(options);
  const cwd = resolve(options.cwd ?? ".");
  const file = typeof source === "object" ? "<object>" : source === "-" ? "<stdin>" : (source ?? findDefault(cwd));
  const onDisk = typeof source !== "object" && source !== "-";
  const path = onDisk ? resolve(cwd, file) : join(cwd, "cluster");
  const folder = dirname(path);
  const lockFile = join(folder, `${basename(path, extname(path))}.lock`);
  const isCode = typeof source === "object" || /\.[cm]?ts$/i.test(path);

  let problems: Problem[] = [];
  const attachments = new Map<string, Buffer>();
  let text: string | undefined;
  let tree: Tree | undefined;
  let content: Validated | undefined;
  try {
    let value: unknown = source;
    if (typeof source !== "object") {
      const decoded = decode(source === "-" ? await readStandardInput() : readClusterFile(path, file));
      if (isCode) value = await importModule(path);
      else {
        text = decoded;
        const parsed = parseYaml(text);
        tree = parsed.tree;
        collect(problems, parsed.problems);
        value = toValue(tree);
      }
    }
    const validated = validate(value);
    collect(problems, validated.problems);
    collect(problems, readReferences(validated, folder, attachments));
    // These are warnings, so any number of them must leave the file usable.
    problems.push(...[...lostSpellings(value)].slice(0, LIMITS.shown));
    content = { ...validated, gaps: [...validated.gaps, ...incompleteValues(validated, attachments)] };
  } catch (error) {
    if (!(error instanceof Unreadable)) throw error;
    if (error instanceof TooManyProblems) problems = [...error.first];
    problems.push({ ...error.problem, position: error.problem.position ?? (isCode ? undefined : START) });
  }

  const diagnostics = problems.map(
    ({ rule, message, hint, path, atKey, position, inside }): Diagnostic => ({
      severity: severityOf(rule),
      rule,
      message,
      hint,
      path: formatPath(path),
      ...(inside?.field.length && { field: formatPath(inside.field) }),
      file: inside ? pathFromUser({ file }, inside.file) : file,
      ...(position ?? (tree && locate(tree, path, atKey))),
    }),
  );
  const lock = readLock(lockFile);
  if (lock instanceof Invalid) {
    diagnostics.push({
      severity: "error",
      rule: "lock/unreadable",
      message: `The lock file cannot be used. ${lock.message}`,
      hint: lock.hint,
      path: "",
      file: join(dirname(file), basename(lockFile)),
      ...START,
    });
  }
  const pins = lock instanceof Invalid ? undefined : lock;
  return { file, folder, lockFile, text, tree, content, attachments, lock: pins, today, diagnostics };
}

/** The path of a file that the cluster file names, from the directory that the cluster file's own path starts in. */
export function pathFromUser({ file }: Pick<Project, "file">, name: string): string {
  return isAbsolute(name) ? name : join(dirname(file), name);
}

/** Reads a lock file. Returns undefined when the file does not exist. */
export function readLock(path: string): Lock | Invalid | undefined {
  try {
    // Creating the error for a missing file would take a sixtieth of a check's time.
    if (!statSync(path, { throwIfNoEntry: false })) return undefined;
    return parseLock(decode(readBounded(path)));
  } catch (error) {
    if (!(error instanceof Unreadable))
      return new Invalid(`Reading it failed: ${describeFailure(error)}`, "Check the lock file's type and permissions.");
    const { message, position } = error.problem;
    return new Invalid(position ? `Line ${position.line} is not UTF-8 or UTF-16 text` : message, RESTORE_LOCK);
  }
}

function findDefault(cwd: string): string {
  const found = DEFAULT_FILES.filter((name) => existsSync(join(cwd, name)));
  if (found.length > 1)
    throw failure(
      "invalid-usage",
      `This directory has ${listOf(found)}`,
      "Pass the cluster file that you mean as an argument.",
    );
  if (found[0]) return found[0];
  const hint = "Pass a cluster file as an argument, or create one with `keelson init`.";
  throw failure("invalid-usage", `There is no ${listOf(DEFAULT_FILES, "or")} in this directory`, hint);
}

function readClusterFile(path: string, file: string): Buffer {
  try {
    return readBounded(path);
  } catch (error) {
    const hint = "Pass the path of a cluster file, or create one with `keelson init`.";
    throw failure("invalid-usage", `Cannot read ${file}: ${describeFailure(error)}`, hint);
  }
}

async function readStandardInput(): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let length = 0;
  for await (const chunk of process.stdin as AsyncIterable<Buffer>) {
    chunks.push(chunk);
    length += chunk.length;
    if (length > LIMITS.bytes) break;
  }
  return Buffer.concat(chunks);
}
