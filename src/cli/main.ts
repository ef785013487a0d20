import { CommanderError } from "commander";
import { InvalidClusterError } from "../checks/compile.js";
import { load, type Project } from "../config/load.js";
import { KeelsonError, messageOf } from "../errors.js";
import { colorsFor, type Outcome, printable, STDERR, STDOUT, write } from "./output.js";
import { program } from "./program.js";
import { showDiagnostics } from "./show-diagnostics.js";

// The SDK's versions are pinned to ones that support this Node, so its warning about later ones is of no use here.
process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= "true";

const json = process.argv.includes("--json");
let project: Project | undefined;

function printJson(document: object): void {
  write(STDOUT, `${JSON.stringify(document, null, 2)}\n`);
}

function finish({ json: document, text, exitCode = 0 }: Outcome): void {
  if (json) printJson(document);
  else write(STDOUT, `${text(colorsFor(STDOUT))}\n`);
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

  const colors = colorsFor(STDERR);
  // A failed system call, such as on a full disk, is the user's to mend. Anything else is a fault in Keelson.
  const expected = error instanceof KeelsonError || (error instanceof Error && "syscall" in error);
  const detail = expected || !(error instanceof Error) ? message : `This is a bug in Keelson. ${error.stack}`;
  write(STDERR, showDiagnostics(diagnostics ?? [], project, colors));
  write(STDERR, `${colors.bold(colors.red("error"))}: ${printable(detail)}\n`);
  if (hint) write(STDERR, `  ${colors.cyan("fix:")} ${hint}\n`);
}

const loadAndRemember = async (file: string | undefined): Promise<Project> => {
  project = await load(file);
  return project;
};
program({ load: loadAndRemember, finish }).parseAsync().catch(fail);
