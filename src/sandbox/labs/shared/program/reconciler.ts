/** The loop that runs inside a lab's namespaces and stands in for EC2. */
import { LAB_FILE, type LabSettings, READY_LINE } from "../settings.js";
import { fetchView } from "./emulator.js";
import { MachineSet, type PowerOn } from "./machine-set.js";
import { serveMetadata } from "./metadata.js";
import { repeatUntilStopped } from "./repeat.js";
import { type LabState, readSettings } from "./state.js";

export interface ReconcilerOptions {
  readonly intervalMs: number;
  readonly powerOn: PowerOn;
  /** Called on every pass, after the state is refreshed and before any machine is started or stopped. */
  beforeMachines?(): void;
  afterMachines?(): Promise<void>;
}

/** Serves instance metadata and keeps the machines in step with the emulator. Powers them off when the lab stops. */
export async function reconcileUntilStopped<S extends LabSettings>(
  state: LabState<S>,
  { intervalMs, powerOn, beforeMachines, afterMachines }: ReconcilerOptions,
): Promise<void> {
  const machines = new MachineSet(LAB_FILE.disks, powerOn);
  serveMetadata(state);
  console.log(READY_LINE);
  await repeatUntilStopped(async () => {
    state.settings = readSettings();
    state.view = await fetchView(state.settings, machines.shutDown);
    beforeMachines?.();
    await machines.reconcile(state.view.instances);
    await afterMachines?.();
  }, intervalMs);
  await machines.stop();
}
