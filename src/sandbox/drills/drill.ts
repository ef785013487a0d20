import type { Cluster } from "../../cluster/model.js";
import { KeelsonError } from "../../errors.js";
import type { StepResult } from "../../operations/events.js";
import type { Remarks } from "../../operations/run.js";
import type { WorldOptions } from "../../operations/world.js";
import type { Project } from "../../spec/load.js";
import type { Census } from "../cloud.js";
import type { Sandbox } from "../sandbox.js";

/** What the drills of one rehearsal share. */
export interface Stage {
  readonly project: Project;
  readonly cluster: Cluster;
  readonly sandbox: Sandbox;
  readonly options: WorldOptions & { readonly timeoutSeconds: number };
  /** What the emulator held before `up`. */
  readonly before: Census;
  upSteps: readonly StepResult[];
}

/** One step of a rehearsal. */
export interface Drill {
  readonly id: string;
  readonly title: string;
  run(stage: Stage, remarks: Remarks): Promise<void>;
  /** Why it cannot run. */
  obstacle?(stage: Stage): string | undefined;
  /** Whether the cluster has what it is about. Default: yes. */
  applies?(cluster: Cluster): boolean;
}

export function demand(condition: unknown, otherwise: string): asserts condition {
  if (!condition) throw new KeelsonError(otherwise);
}

/** Seconds since a reading of `performance.now()`, to a tenth. */
export function secondsSince(start: number): number {
  return Math.round((performance.now() - start) / 100) / 10;
}
