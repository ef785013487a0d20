import type { Cluster } from "../cluster/model.js";
import { KeelsonError } from "../errors.js";
import { compile, InvalidClusterError } from "../operations/compile.js";
import { down } from "../operations/down.js";
import type { Event, RunOptions, StepResult } from "../operations/events.js";
import { plan } from "../operations/plan.js";
import { type Remarks, Run } from "../operations/run.js";
import { status } from "../operations/status.js";
import { up } from "../operations/up.js";
import type { WorldOptions } from "../operations/world.js";
import type { Diagnostic } from "../spec/diagnostic.js";
import type { Project } from "../spec/load.js";
import { takeInventory } from "../tools/aws/inventory.js";
import { counted } from "../words.js";
import type { Census } from "./cloud.js";
import { Sandbox } from "./sandbox.js";

export interface RehearseOptions extends RunOptions {
  /** Fails when a step that was asked for is skipped. */
  readonly strict?: boolean;
}

export interface Rehearsal {
  readonly ok: boolean;
  readonly steps: readonly StepResult[];
  /** What was not tried for real. */
  readonly standIns: readonly string[];
  readonly diagnostics: readonly Diagnostic[];
}

interface Stage {
  readonly project: Project;
  readonly cluster: Cluster;
  readonly sandbox: Sandbox;
  readonly options: WorldOptions;
  /** What the emulator held before `up`. */
  readonly before: Census;
  upSteps: readonly StepResult[];
}

interface Drill {
  readonly id: string;
  readonly title: string;
  run(stage: Stage, remarks: Remarks): Promise<void>;
  /** Why it cannot run. */
  obstacle?(stage: Stage): string | undefined;
}

/** Listed so that the report shows what was left out. Nobody asked for it, so `strict` lets it pass. */
const NODES: Drill = {
  id: "nodes",
  title: "Nodes join",
  run: (stage, remarks) => requireHealthy(stage, "nodes", remarks),
  obstacle: ({ sandbox }) => sandbox.world.machines.lacking.nodes,
};

const DRILLS: readonly Drill[] = [
  { id: "up", title: "Bring the cluster up", run: bringUp },
  { id: "replan", title: "A second plan is empty", run: replan },
  { id: "tags", title: "Everything can be found by its tags", run: findByTags },
  {
    id: "api",
    title: "The API answers its administrator",
    run: (stage, remarks) => requireHealthy(stage, "api", remarks),
    obstacle: ({ sandbox }) => sandbox.world.machines.lacking.api,
  },
  {
    id: "charts",
    title: "Every release is deployed",
    run: (stage, remarks) => requireHealthy(stage, "charts", remarks),
    obstacle: ({ upSteps }) => {
      const skipped = upSteps.filter(({ id, status }) => ["network", "charts"].includes(id) && status === "skipped");
      return [...new Set(skipped.map(({ detail }) => detail))].join("\n") || undefined;
    },
  },
  NODES,
  { id: "down", title: "Take the cluster down", run: takeDown },
  { id: "leftovers", title: "Nothing is left", run: requireNothingLeft },
  { id: "egress", title: "OpenTofu spoke only to the emulator", run: requireNoEgress },
];

/** Runs the cluster's whole life in a fresh sandbox. A failure is in the result, and is not thrown. */
export async function rehearse(project: Project, options: RehearseOptions = {}): Promise<Rehearsal> {
  const run = new Run(options);
  let diagnostics: readonly Diagnostic[] = [];
  let sandbox: Sandbox | undefined;
  try {
    const cluster = await run.step("check", "Check the file", (remarks) => {
      const compiled = compile(project);
      diagnostics = compiled.diagnostics;
      run.emit({ type: "warnings", diagnostics });
      remarks.detail = counted(diagnostics.length, "warning");
      return compiled.cluster;
    });
    const stage = await run.step("sandbox", "Start the sandbox", async (): Promise<Stage> => {
      sandbox = await Sandbox.temporary(options);
      await sandbox.cloud.seed(cluster);
      const inner = { world: sandbox.world, signal: options.signal, onEvent: (event: Event) => relay(run, event) };
      return {
        project,
        cluster,
        sandbox,
        options: inner,
        upSteps: [],
        before: await sandbox.cloud.census(cluster.aws.region),
      };
    });
    for (const drill of DRILLS) {
      await run.stepUnless(drill.obstacle?.(stage), drill.id, drill.title, (remarks) => drill.run(stage, remarks));
    }
  } catch (error) {
    if (error instanceof InvalidClusterError) diagnostics = error.diagnostics;
    else if (error instanceof KeelsonError && error.hint && !sandbox) run.notify(error.hint);
    const reason = options.signal?.aborted ? "Interrupted" : "An earlier step failed";
    const undone = DRILLS.filter(({ id }) => !run.steps.some((step) => step.id === id));
    for (const { id, title } of undone) run.skip(id, title, reason);
    if (!options.signal?.aborted && !run.steps.some((step) => step.status === "failed")) throw error;
  } finally {
    await sandbox?.close();
  }
  const ok = !options.signal?.aborted && passes(run.steps, options.strict ?? false);
  return { ok, steps: run.steps, standIns: sandbox?.standIns() ?? [], diagnostics };
}

export function passes(steps: readonly StepResult[], strict: boolean): boolean {
  return steps.every(({ id, status }) => status === "passed" || (status === "skipped" && (!strict || id === NODES.id)));
}

/** An operation's own steps are progress within the drill that runs it. */
function relay(run: Run, event: Event): void {
  if (event.type === "step-started") run.emit({ type: "waiting", message: event.title });
  else if (event.type === "progress" || event.type === "waiting" || event.type === "notice") run.emit(event);
}

async function bringUp(stage: Stage, remarks: Remarks): Promise<void> {
  const { changes, steps } = await up(stage.project, stage.options);
  stage.upSteps = steps;
  remarks.detail = `${counted(changes.length, "resource")} created`;
  remarks.figures = { resources: changes.length };
}

async function replan({ project, options }: Stage): Promise<void> {
  const { changed, changes } = await plan(project, options);
  const lines = changes.map(
    ({ action, address, attributes = [] }) => `\n  ${action} ${address} ${attributes.join(", ")}`,
  );
  if (changed) throw new KeelsonError(`The second plan is not empty:${lines.join("")}`);
}

async function requireHealthy({ project, options }: Stage, id: string, remarks: Remarks): Promise<void> {
  const layer = (await status(project, options)).layers.find((candidate) => candidate.id === id);
  if (layer?.status !== "healthy") throw new KeelsonError(layer?.detail ?? `There is no layer ${id}`);
  remarks.detail = layer.detail;
}

async function takeDown({ project, options }: Stage, remarks: Remarks): Promise<void> {
  const { changes } = await down(project, options);
  remarks.detail = `${counted(changes.length, "resource")} deleted`;
  remarks.figures = { resources: changes.length };
}

async function newcomers({ sandbox, cluster, before }: Stage): Promise<{ kind: string; id: string }[]> {
  return Object.entries(await sandbox.cloud.census(cluster.aws.region)).flatMap(([kind, ids]) =>
    ids.filter((id) => !before[kind]?.includes(id)).map((id) => ({ kind, id })),
  );
}

function refuse(what: string, things: readonly { kind: string; id: string }[]): void {
  if (things.length > 0)
    throw new KeelsonError(`${what}:${things.map(({ kind, id }) => `\n  ${kind} ${id}`).join("")}`);
}

/** After a kill, tags are all that `up` and `down` have to go by. */
async function findByTags(stage: Stage, remarks: Remarks): Promise<void> {
  const { sandbox, cluster } = stage;
  const inventory = await takeInventory({ ...sandbox.world.aws, region: cluster.aws.region }, cluster.name);
  const found = new Set([...inventory.map(({ id }) => id), ...cluster.names.machineParameters]);
  // These go with an instance or a gateway, or are the state itself.
  const things = (await newcomers(stage)).filter(
    ({ kind }) => !["volume", "network interface", "object"].includes(kind),
  );
  refuse(
    "These cannot be found by their tags",
    things.filter(({ id }) => !found.has(id)),
  );
  remarks.detail = counted(things.length, "resource");
}

async function requireNothingLeft(stage: Stage): Promise<void> {
  refuse("These are left", await newcomers(stage));
}

async function requireNoEgress({ sandbox }: Stage): Promise<void> {
  const attempts = new Set(await sandbox.cloud.egressAttempts());
  refuse(
    "The sandbox refused these requests",
    [...attempts].map((id) => ({ kind: "request", id })),
  );
}
