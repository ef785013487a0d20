import { compileLeniently, InvalidClusterError, isError } from "../checks/compile.js";
import type { AwsCluster } from "../cluster/model.js";
import type { Project } from "../config/load.js";
import type { Plan, StepResult } from "../engine/events.js";
import { askFirst, type ConfirmOptions } from "../engine/execute.js";
import type { WorldOptions } from "../engine/world.js";
import { KeelsonError } from "../errors.js";
import { renderEmptyModule, renderModule } from "../render/render.js";
import { CloudOwners } from "../targets/aws/cloud-resources.js";
import { AwsSession } from "../targets/aws/context.js";
import { applyPlan, summarise } from "../targets/aws/infrastructure/apply.js";
import { Removal } from "../targets/aws/infrastructure/removal.js";
import { listFound } from "../targets/aws/infrastructure/state-diff.js";
import { Workspace } from "../targets/aws/infrastructure/workspace.js";
import { DEFAULT_TIMEOUT } from "../targets/aws/plan.js";
import { isReleased } from "../targets/aws/pools/plan.js";
import { downOnLibvirt } from "../targets/talos/down.js";
import { Addresses } from "../tools/aws/addresses.js";
import { Eks } from "../tools/aws/eks.js";
import { Instances } from "../tools/aws/instances.js";
import { takeInventory } from "../tools/aws/inventory/inventory.js";
import { Parameters } from "../tools/aws/parameters.js";
import { poll } from "../tools/poll.js";
import { counted } from "../words.js";
import { downWithoutCluster, planShelf } from "./backups/down.js";

export interface DownOptions extends WorldOptions, ConfirmOptions {
  /** Deletes the backups too, also those of a cluster that is down already. */
  readonly deleteBackups?: boolean;
}

export interface DownResult extends Plan {
  readonly steps: readonly StepResult[];
}

/** AWS's listings lag a little behind a deletion. */
const SETTLING_TIME = 30_000;

/** Removes everything that `up` made, and nothing else. The lock file stays. */
export async function down(project: Project, options: DownOptions = {}): Promise<DownResult> {
  const { cluster: written, diagnostics } = compileLeniently(project);
  if (written.distribution === "talos") return downOnLibvirt(project, written, options);
  return AwsSession.with(project, written, options, async (session) => {
    const { run } = session;
    await run.step("state", "Open the state", async () => {
      await session.lock("down");
      await session.open("trial");
    });
    const { record, where } = session;
    if (!record) {
      await run.step("leftovers", "Look for leftovers", () => refuseOrphans(session, written));
      return downWithoutCluster(session, options);
    }

    const cluster = session.asBuilt();
    const full = diagnostics.some(isError) ? undefined : renderModule(cluster);
    // The user's own files may configure providers, and guard resources with `prevent_destroy`.
    if (!full && record.extraTofu) throw new InvalidClusterError(project.file, diagnostics);
    const modules = { full, least: (cluster.aws.extraTofu.length > 0 && full) || renderEmptyModule(cluster) };
    const workspace = await run.step("prepare", "Prepare OpenTofu", () =>
      Workspace.prepare(session, cluster, modules.least),
    );
    const removal = await run.step("plan", "Plan", async (remarks) => {
      const planned = await Removal.plan(session, cluster, workspace, modules);
      remarks.detail = summarise(planned.plan.changes);
      return planned;
    });
    const owners = await CloudOwners.find(session, cluster);
    const { changes, notes } = removal.plan;
    const shelf = removal.hasNamesake ? undefined : await planShelf(session, options.deleteBackups);
    const plan = {
      where,
      changed: true,
      changes: [...owners.changes, ...changes, ...(shelf?.changes ?? [])],
      notes: [...owners.notes, ...notes, ...(shelf?.notes ?? [])],
    };

    run.emit({ type: "plan", plan });
    await askFirst(run, plan, options);

    await session.save({ ...record, removing: true });
    await run.stepUnless(owners.obstacle, "owners", "Delete load balancers and volumes", (remarks) =>
      owners.remove(remarks),
    );
    if (removal.lost.length > 0) await run.step("adopt", "Take back what the state lost", () => removal.adopt());
    await run.step("apply", "Delete", async () => {
      await endReleased(session, cluster);
      if (cluster.eks && !removal.hasNamesake) await new Addresses(session.aws).deleteStrays(cluster.name);
      await applyPlan(run, workspace.tofu, removal.deletions);
      const hadLogs = changes.some(({ address }) => address.startsWith("aws_cloudwatch_log_group."));
      if (hadLogs && !removal.hasNamesake)
        await new Eks(session.aws, cluster.name).deleteLateLogs(cluster.names.eksLogGroup);
    });
    // Only now is no control plane left that could write them again.
    if (cluster.controlPlane && !removal.hasNamesake)
      await run.step("secrets", "Delete the keys", () => deleteParameters(session, cluster));
    await run.step("leftovers", "Look for leftovers", () => refuseLeftovers(session, cluster));
    await shelf?.apply();
    await session.forget();
    return { ...plan, steps: run.steps };
  });
}

/** A roll that was cut short leaves machines that are in no group. They would keep the network from going. */
async function endReleased({ aws, owner, run }: AwsSession, { name }: AwsCluster): Promise<void> {
  const instances = new Instances(aws);
  const released = (await instances.of(name, owner)).filter(isReleased).map(({ id }) => id);
  await instances.terminateAndWait(released, DEFAULT_TIMEOUT, run.signal);
}

async function deleteParameters(session: AwsSession, { names }: AwsCluster): Promise<void> {
  const parameters = new Parameters(session.aws);
  const present = await parameters.list(names.parameters);
  const isOurs = (name: string): boolean =>
    names.machineParameters.includes(name) || name.startsWith(`${names.edgeTokenFolder}/`);
  await parameters.remove(present.filter(isOurs));
}

async function refuseLeftovers(session: AwsSession, cluster: AwsCluster): Promise<void> {
  const { aws, owner, run } = session;
  const { name } = cluster;
  const find = async () => (await takeInventory(aws, cluster, owner)).filter((found) => found.owner === owner);
  const options = { milliseconds: SETTLING_TIME, interval: 3000, signal: run.signal };
  if (await poll(async () => (await find()).length === 0 || undefined, options)) return;
  const left = await find();
  const hint = "Delete them by hand, and run `keelson down` again. The state is kept until then.";
  throw new KeelsonError(`${counted(left.length, "resource")} of ${name} remain:\n${listFound(left)}`, hint);
}

async function refuseOrphans({ aws, store }: AwsSession, cluster: AwsCluster): Promise<void> {
  const found = await takeInventory(aws, cluster);
  if (found.length === 0) return;
  throw new KeelsonError(
    `There is no state in ${store.location}, but these carry the tag of ${cluster.name}:\n${listFound(found)}`,
    "Keelson deletes only what its state proves to be its own. Restore the state, or delete them by hand.",
  );
}
