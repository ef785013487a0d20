import { CommanderError } from "commander";
import { hasCode, KeelsonError, messageOf } from "../errors.js";
import { InvalidClusterError } from "../operations/compile.js";
import { load, type Project } from "../spec/load.js";
import { colorsFor, type Outcome, printable } from "./output.js";
import { program } from "./program.js";
import { showDiagnostics } from "./show-diagnostics.js";

const json = process.argv.includes("--json");
let project: Project | undefined;

function printJson(document: object): void {
  process.stdout.write(`${JSON.stringify(document, null, 2)}\n`);
}

function finish({ json: document, text, exitCode = 0 }: Outcome): void {
  if (json) printJson(document);
  else process.stdout.write(`${text(colorsFor(process.stdout))}\n`);
  process.exitCode = exitCode;
}

function fail(error: unknown): void {
  if (error instanceof CommanderError && error.exitCode === 0) return;
  process.exitCode = 1;
  const message = messageOf(error).replace(/^error: /, "");
  const hint = error instanceof KeelsonError ? error.hint : undefined;
  const diagnostics = error instanceof InvalidClusterError ? error.diagnostics : undefined;
  if (json) printJson({ ok: false, error: { message, hint }, diagnostics });
  // Commander has said it already.
  if (error instanceof CommanderError) return;

  const colors = colorsFor(process.stderr);
  // A failed system call, such as on a full disk, is the user's to mend. Anything else is a fault in Keelson.
  const expected = error instanceof KeelsonError || (error instanceof Error && "syscall" in error);
  const detail = expected || !(error instanceof Error) ? message : `This is a bug in Keelson. ${error.stack}`;
  process.stderr.write(showDiagnostics(diagnostics ?? [], project, colors));
  process.stderr.write(`${colors.bold(colors.red("error"))}: ${printable(detail)}\n`);
  if (hint) process.stderr.write(`  ${colors.cyan("fix:")} ${hint}\n`);
}

// A reader that has gone, such as `head` or a closed terminal, must not end a run before its state is saved.
for (const stream of [process.stdout, process.stderr]) {
  stream.on("error", (error) => {
    if (!hasCode(error, "EPIPE", "EIO")) throw error;
  });
}

const loadAndRemember = async (file: string | undefined): Promise<Project> => {
  project = await load(file);
  return project;
};
program({ load: loadAndRemember, finish }).parseAsync().catch(fail);
