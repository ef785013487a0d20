import { compile } from "../checks/compile.js";
import type { Project } from "../config/load.js";
import type { WorldOptions } from "../engine/world.js";
import { KeelsonError } from "../errors.js";
import { printYaml } from "../format/yaml.js";
import { backup, listBackups } from "../operations/backup.js";
import { doctor } from "../operations/doctor.js";
import { down } from "../operations/down.js";
import { kubeconfig } from "../operations/kubeconfig.js";
import { plan } from "../operations/plan.js";
import { restore } from "../operations/restore.js";
import { status } from "../operations/status.js";
import { unlock } from "../operations/unlock.js";
import { up } from "../operations/up.js";
import { inSandbox, type SandboxUse } from "../sandbox/persistent.js";
import { rehearse } from "../sandbox/rehearse.js";
import { outputs } from "../targets/aws/outputs.js";
import { talosconfig } from "../targets/talos/talosconfig.js";
import { attended, confirmation } from "./interaction.js";
import { type Outcome, table } from "./output.js";
import { refuseToOverwrite, writeReport } from "./report-command.js";
import { showDiagnostics } from "./show-diagnostics.js";
import { showDoctor, showPlan, showRehearsal, showStatus } from "./show-results.js";

export interface Flags {
  readonly verbose?: boolean;
  readonly sandbox?: boolean;
  readonly nodes?: boolean;
  readonly yes?: boolean;
  readonly update?: boolean;
  readonly allowDataLoss?: boolean;
  readonly timeout?: number;
  readonly detailedExitcode?: boolean;
  readonly merge?: boolean;
  readonly strict?: boolean;
  readonly shortcuts?: boolean;
  readonly install?: boolean;
  readonly edge?: string;
  readonly deleteBackups?: boolean;
  readonly list?: boolean;
  readonly out?: string;
  readonly from?: string;
  readonly report?: string;
}

export function operate<T>(
  project: Project,
  flags: Flags,
  use: SandboxUse,
  work: (options: WorldOptions) => Promise<T>,
): Promise<T> {
  return attended(project, flags, (options) =>
    flags.sandbox
      ? inSandbox(project, use, { ...options, nodes: flags.nodes }, (world) => work({ ...options, world }))
      : work(options),
  );
}

const nameOf = (project: Project): string => project.content?.spec.name ?? "the cluster";
const titleOf = (project: Project, { sandbox }: Flags): string =>
  `${nameOf(project)}${sandbox ? " in the sandbox" : ""}`;

export async function planCommand(project: Project, flags: Flags): Promise<Outcome> {
  const result = await operate(project, flags, "preview", (options) =>
    plan(project, { ...options, update: flags.update }),
  );
  const exitCode = flags.detailedExitcode && result.changed ? 2 : 0;
  return { json: { ok: true, ...result }, text: (colors) => showPlan(result, colors), exitCode };
}

export async function upCommand(project: Project, flags: Flags): Promise<Outcome> {
  if (flags.nodes && !flags.sandbox)
    throw new KeelsonError(
      "--nodes boots machines in the sandbox, and without --sandbox `up` builds the real cluster",
      "Add --sandbox.",
    );
  // Mistakes in the file are of more use than a word about --yes.
  compile(project);
  const ask = confirmation(flags.yes, "up");
  const { update, allowDataLoss, timeout: timeoutSeconds } = flags;
  const confirm = (): Promise<boolean> => ask(`Apply this to ${titleOf(project, flags)}?`);
  const result = await operate(project, flags, "start", (options) =>
    up(project, { ...options, update, allowDataLoss, timeoutSeconds, confirm }),
  );
  const next = `keelson kubeconfig${flags.sandbox ? " --sandbox" : ""}`;
  return { json: { ok: true, ...result }, text: () => `${titleOf(project, flags)} is up. \`${next}\` gives access.` };
}

export async function downCommand(project: Project, flags: Flags): Promise<Outcome> {
  const ask = confirmation(flags.yes, "down");
  const confirm = (): Promise<boolean> => ask(`Delete ${titleOf(project, flags)}, with all its data?`);
  const result = await operate(project, flags, "end", (options) =>
    down(project, { ...options, confirm, deleteBackups: flags.deleteBackups }),
  );
  return {
    json: { ok: true, ...result },
    text: () => `${titleOf(project, flags)} is ${result.changed ? "down" : "not up"}.`,
  };
}

export async function backupCommand(project: Project, flags: Flags): Promise<Outcome> {
  if (flags.list && flags.out)
    throw new KeelsonError("--list takes no backup, so --out has none to write", "Leave one out.");
  if (flags.list) {
    const result = await operate(project, flags, "use", (options) => listBackups(project, options));
    const rows = result.backups.map(({ id, takenAt, bytes }) => [takenAt, `${(bytes / 1e6).toFixed(1)} MB`, id]);
    return {
      json: { ok: true, ...result },
      text: () => (rows.length > 0 ? table(rows) : `${result.location} has no backup.`),
    };
  }
  const result = await operate(project, flags, "use", (options) => backup(project, { ...options, out: flags.out }));
  return {
    json: { ok: true, ...result },
    text: () => `The backup ${result.id} is in ${result.location}${result.out ? `, and in ${result.out}` : ""}.`,
  };
}

export async function restoreCommand(project: Project, flags: Flags): Promise<Outcome> {
  compile(project);
  const ask = confirmation(flags.yes, "restore");
  const { from, allowDataLoss, timeout: timeoutSeconds } = flags;
  const confirm = (): Promise<boolean> => ask(`Apply this to ${titleOf(project, flags)}?`);
  const result = await operate(project, flags, "resume", (options) =>
    restore(project, { ...options, from, allowDataLoss, timeoutSeconds, confirm }),
  );
  return {
    json: { ok: true, ...result },
    text: () => `${titleOf(project, flags)} is as it was at ${result.restored.takenAt}.`,
  };
}

export async function statusCommand(project: Project, flags: Flags): Promise<Outcome> {
  const result = await operate(project, flags, "use", (options) => status(project, options));
  return { json: result, text: (colors) => showStatus(result, colors), exitCode: result.ok ? 0 : 1 };
}

export async function kubeconfigCommand(project: Project, flags: Flags): Promise<Outcome> {
  const context = flags.sandbox ? `keelson-sandbox.${nameOf(project)}` : undefined;
  const result = await operate(project, flags, "use", (options) =>
    kubeconfig(project, { ...options, context, merge: flags.merge }),
  );
  const { mergedInto } = result;
  return {
    json: { ok: true, ...result, kubeconfig: mergedInto ? undefined : result.kubeconfig },
    text: () =>
      mergedInto ? `${result.context} is now the current context of ${mergedInto}` : result.kubeconfig.trimEnd(),
  };
}

export async function talosconfigCommand(project: Project, flags: Flags): Promise<Outcome> {
  const result = await operate(project, flags, "use", (options) => talosconfig(project, options));
  return { json: { ok: true, ...result }, text: () => result.talosconfig.trimEnd() };
}

export async function outputsCommand(project: Project, flags: Flags): Promise<Outcome> {
  const result = await operate(project, flags, "use", (options) => outputs(project, options));
  return { json: { ok: true, ...result }, text: () => printYaml(result.outputs).trimEnd() };
}

export async function unlockCommand(project: Project, flags: Flags): Promise<Outcome> {
  const ask = confirmation(flags.yes, "unlock");
  const confirm = (holder: string): Promise<boolean> => ask(`The lock is held by ${holder}. Is that run dead?`);
  const { holder } = await operate(project, flags, "use", (options) => unlock(project, { ...options, confirm }));
  return { json: { ok: true, holder }, text: () => (holder ? `Removed the lock of ${holder}.` : "There was no lock.") };
}

export async function rehearseCommand(
  project: Project,
  { strict, nodes, shortcuts, report, verbose }: Flags,
): Promise<Outcome> {
  if (report) await refuseToOverwrite(report);
  const result = await attended(project, { verbose, summarises: true }, (options) =>
    rehearse(project, { ...options, strict, nodes, shortcuts }),
  );
  if (report && result.steps[0]?.status === "passed") await writeReport(project, report, { rehearsal: result });
  const errors = result.steps[0]?.status === "failed" ? result.diagnostics : [];
  return {
    json: result,
    text: (colors) => `\n${showDiagnostics(errors, project, colors)}${showRehearsal(result, colors, verbose)}`,
    exitCode: result.ok ? 0 : 1,
  };
}

export async function doctorCommand({ install }: Flags): Promise<Outcome> {
  const result = await attended(undefined, {}, (options) => doctor({ ...options, install }));
  return { json: result, text: () => showDoctor(result), exitCode: result.ok ? 0 : 1 };
}
