import type { StepOutput } from "../../engine/phase.js";
import { failure } from "../../errors.js";
import { down } from "../../operations/down.js";
import { plan } from "../../operations/plan.js";
import { status } from "../../operations/status.js";
import { up } from "../../operations/up.js";
import { declaredAddresses, renderEmptyModule } from "../../render/render.js";
import { Workspace } from "../../targets/aws/infrastructure/workspace.js";
import { takeInventory } from "../../tools/aws/inventory/inventory.js";
import { counted } from "../../words.js";
import { ACCOUNT } from "../aws/cloud.js";
import { type BaseStage, openContext, type Stage } from "./drill.js";

export async function bringUp(stage: BaseStage, step: StepOutput): Promise<void> {
  const { changes, steps } = await up(stage.project, stage.options);
  stage.upSteps = steps;
  step.detail = `${counted(changes.length, "resource")} created`;
  step.figures = { resources: changes.length };
}

export async function replan({ project, options }: BaseStage): Promise<void> {
  const { changed, changes } = await plan(project, options);
  const lines = changes.map(
    ({ action, address, attributes = [] }) => `\n  ${action} ${address} ${attributes.join(", ")}`,
  );
  if (changed) throw failure("drill-failed", `The second plan is not empty:${lines.join("")}`);
}

export async function requireHealthy({ project, options }: BaseStage, id: string, step: StepOutput): Promise<void> {
  const layer = (await status(project, options)).layers.find((candidate) => candidate.id === id);
  if (layer?.status !== "healthy") throw failure("drill-failed", layer?.detail ?? `There is no layer ${id}`);
  step.detail = layer.detail;
}

export async function takeDown({ project, options }: BaseStage, step: StepOutput): Promise<void> {
  const { changes } = await down(project, { ...options, deleteBackups: true });
  step.detail = `${counted(changes.length, "resource")} deleted`;
  step.figures = { resources: changes.length };
}

async function newcomers({ sandbox, cluster, before }: Stage): Promise<{ kind: string; id: string }[]> {
  return Object.entries(await sandbox.cloud.census(cluster.aws.region)).flatMap(([kind, ids]) =>
    ids.filter((id) => !before[kind]?.includes(id)).map((id) => ({ kind, id })),
  );
}

function refuse(what: string, things: readonly { kind: string; id: string }[]): void {
  if (things.length > 0)
    throw failure("drill-failed", `${what}:${things.map(({ kind, id }) => `\n  ${kind} ${id}`).join("")}`);
}

/** The ids of what the user's own files declare, which only the state knows. */
async function usersResources(stage: Stage): Promise<string[]> {
  const { cluster } = stage;
  if (cluster.aws.extraTofu.length === 0) return [];
  const generated = declaredAddresses(cluster);
  const { tofu } = await Workspace.open((await openContext(stage)).session, cluster, renderEmptyModule(cluster));
  return [...(await tofu.managed())].flatMap(([address, ids]) => (generated.has(address) ? [] : ids));
}

/** After a kill, tags are all that `up` and `down` have to go by. */
export async function findByTags(stage: Stage, step: StepOutput): Promise<void> {
  const { sandbox, cluster } = stage;
  const inventory = await takeInventory({ ...sandbox.world.aws, region: cluster.aws.region }, cluster);
  const tokens = cluster.edges.map(({ name }) => `${cluster.names.edgeTokenFolder}/${name}`);
  const found = new Set([...inventory.map(({ id }) => id), ...cluster.names.machineParameters, ...tokens]);
  for (const id of await usersResources(stage)) found.add(id);
  // It outlives the cluster, and is found by its name.
  found.add(cluster.names.backupBucket(ACCOUNT, cluster.aws.region).join(""));
  // These go with an instance or a gateway, or are the state itself.
  const things = (await newcomers(stage)).filter(
    ({ kind }) => !["volume", "network interface", "object"].includes(kind),
  );
  refuse(
    "These cannot be found by their tags",
    things.filter(({ id }) => !found.has(id)),
  );
  step.detail = counted(things.length, "resource");
}

export async function requireNothingLeft(stage: Stage): Promise<void> {
  refuse("These are left", await newcomers(stage));
}

export async function requireNoEgress({ sandbox }: Stage): Promise<void> {
  const attempts = new Set(await sandbox.cloud.egressAttempts());
  refuse(
    "The sandbox refused these requests",
    [...attempts].map((id) => ({ kind: "request", id })),
  );
}
