/** Keelson as a library. `docs/library.md` describes it. */
export type { RuleDescription } from "./checks/rules.js";
export { KeelsonError } from "./errors.js";
export { type BackupOptions, type BackupResult, backup, listBackups } from "./operations/backups/backup.js";
export { type RestoreOptions, type RestoreResult, restore } from "./operations/backups/restore.js";
export type { Backup } from "./operations/backups/shelf.js";
export { type CheckOptions, type CheckResult, check } from "./operations/check.js";
export { InvalidClusterError } from "./operations/compile.js";
export { type DoctorResult, doctor, type ToolStatus } from "./operations/doctor.js";
export { type DownOptions, type DownResult, down } from "./operations/down.js";
export {
  type EdgeMachineStatus,
  type EdgeOptions,
  type EdgeStatus,
  edgeStatus,
  edgeSwitchover,
} from "./operations/edges/status.js";
export type { Change, Event, Plan, RunOptions, StepResult, Trace, ValueChange } from "./operations/events.js";
export { explain } from "./operations/explain.js";
export { init, type Starter } from "./operations/init.js";
export { type KubeconfigOptions, type KubeconfigResult, kubeconfig } from "./operations/kubeconfig.js";
export { outputs } from "./operations/outputs.js";
export { type PlanOptions, plan } from "./operations/plan.js";
export { render } from "./operations/render.js";
export { type CertificateStatus, type LayerStatus, type Status, status } from "./operations/status.js";
export type { GroupStatus, MachineStatus } from "./operations/steps/roll-call.js";
export { talosconfig } from "./operations/talos/talosconfig.js";
export { type UnlockOptions, unlock } from "./operations/unlock.js";
export { type UpOptions, type UpResult, up } from "./operations/up.js";
export type { World } from "./operations/world.js";
export type { Files } from "./render/files.js";
export { type ReportOptions, report } from "./report/report.js";
export { inSandbox, type SandboxUse } from "./sandbox/lasting.js";
export { type Rehearsal, type RehearseOptions, rehearse } from "./sandbox/rehearse.js";
export type { Diagnostic, Severity } from "./spec/diagnostic.js";
export { jsonSchema } from "./spec/json-schema.js";
export { type LoadOptions, load, type Project } from "./spec/load.js";
export { type ClusterFile, defineCluster } from "./spec/schema/cluster.js";
export { writeFiles } from "./tools/write-files.js";
