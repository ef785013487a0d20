import { compile } from "../checks/compile.js";
import type { Project } from "../config/load.js";
import type { Plan, StepResult } from "../engine/events.js";
import { askFirst, type ConfirmOptions } from "../engine/execute.js";
import { Watch } from "../targets/aws/cluster-waiter.js";
import { commit, refuseLosses, refuseQuorumLoss } from "../targets/aws/commit.js";
import { AwsSession } from "../targets/aws/context.js";
import { EdgeRoll } from "../targets/aws/edges/roll.js";
import { Stages } from "../targets/aws/infrastructure/apply.js";
import { admits } from "../targets/aws/infrastructure/data-loss.js";
import { ensureBucket } from "../targets/aws/kubeadm/backups.js";
import { endStrangers } from "../targets/aws/kubeadm/former-workers.js";
import { ControlPlaneUpgrade } from "../targets/aws/kubeadm/upgrade.js";
import { DEFAULT_TIMEOUT, prepare } from "../targets/aws/plan.js";
import { PoolRoll } from "../targets/aws/pools/roll.js";
import { requireVersions } from "../targets/aws/versions.js";
import { TalosSession } from "../targets/talos/context.js";
import { upOnLibvirt } from "../targets/talos/up.js";
import { Instances } from "../tools/aws/instances.js";
import { counted } from "../words.js";
import type { PlanOptions } from "./plan.js";

export interface UpOptions extends PlanOptions, ConfirmOptions {
  /** Goes on even when the plan says that something is lost. */
  readonly allowDataLoss?: boolean;
  /** How long to wait for the API, for the nodes, for each drain and for each release. Default: 1200. */
  readonly timeoutSeconds?: number;
}

export interface UpResult extends Plan {
  readonly steps: readonly StepResult[];
}

/** Makes the world match the file. It can always be run again: after an edit, a failure or a kill. */
export async function up(project: Project, options: UpOptions = {}): Promise<UpResult> {
  const { cluster, diagnostics } = compile(project);
  options.onEvent?.({ type: "warnings", diagnostics });
  return cluster.distribution === "talos"
    ? TalosSession.with(project, cluster, options, (session) => upOnLibvirt(session, options))
    : AwsSession.with(project, cluster, options, (session) => upOnAws(session, options));
}

export async function upOnAws(session: AwsSession, options: UpOptions): Promise<UpResult> {
  const { run, world } = session;
  const prepared = await prepare(session, "up", options);
  const { cluster, plan, tofu, infrastructure, addons, edges, members, stopped, backups, rolls, held } = prepared;
  const seconds = options.timeoutSeconds ?? DEFAULT_TIMEOUT;

  run.emit({ type: "plan", plan });
  refuseQuorumLoss(session, plan);
  if (!options.allowDataLoss) refuseLosses(plan);
  await askFirst(run, plan, options);

  const hadEdges = session.pins?.edges !== undefined;
  await commit(session, prepared);
  const { lacking } = world.machines;
  const watch = new Watch(session, cluster, seconds);
  const stages = new Stages(run, tofu, infrastructure.changes, [
    ...edges.deferred.values(),
    ...held.restarts,
    ...held.deletions,
  ]);
  const edgeRoll = new EdgeRoll(session, cluster, edges, stages, seconds);
  const poolRoll = new PoolRoll(session, cluster, watch, seconds);
  const controlPlane = cluster.eks ? undefined : new ControlPlaneUpgrade(session, cluster, watch, seconds);
  const upgradesAfter = (step: typeof members.after): boolean => members.changes.length > 0 && members.after === step;
  const upgradeAfter = async (step: typeof members.after): Promise<void> => {
    if (controlPlane && upgradesAfter(step))
      await run.step("upgrade", "Upgrade the control plane", (remarks) => controlPlane.converge(remarks));
  };

  if (!cluster.eks && backups.identity && backups.changes.length > 0)
    await run.step("backups", "Prepare the backups", () => ensureBucket(session, cluster, backups.identity ?? ""));
  if (stopped.length > 0) {
    const ids = stopped.map(({ id }) => id);
    await run.step("start", "Start the control plane", () =>
      new Instances(session.aws).startAndWait(ids, seconds, run.signal),
    );
  }
  const doors = upgradesAfter("plan") ? infrastructure.changes.filter(admits).map(({ address }) => address) : [];
  if (doors.length > 0) await run.step("admit", "Open the API to the new ranges", () => stages.only(doors));
  // Before the apply, from which on a pool would start nodes of the new version.
  await upgradeAfter("plan");
  if (infrastructure.changed) {
    await run.step("apply", "Apply", async () => {
      await edgeRoll.vacate();
      const spared = rolls && (await poolRoll.spare(infrastructure.changes));
      await stages.first(spared || doors.length > 0);
      if (held.restarts.length > 0) await controlPlane?.restart(stages, held.restarts);
    });
  }
  await upgradeAfter("apply");
  await run.stepUnless(lacking.api, "api", "Wait for the API", async () => {
    await world.machines.start(cluster);
    await endStrangers(session, cluster, await watch.api());
    if (session.record) await session.save({ ...session.record, founded: true, formerWorkers: undefined });
  });
  if (upgradesAfter("api") && !lacking.nodes) await watch.controlPlane();
  await upgradeAfter("api");
  await run.stepUnless(lacking.api, "network", "Install the network", async (remarks) => {
    await addons.applyNetwork();
    remarks.leftOut = addons.missing("network");
  });
  if (rolls) {
    await run.step("roll", "Roll the pools", async (remarks) => {
      await poolRoll.converge(remarks);
      if (held.deletions.length > 0) await stages.release(...held.deletions);
    });
  }
  await run.stepUnless(lacking.nodes, "nodes", "Wait for the nodes", async (remarks) => {
    remarks.detail = `${counted(await watch.nodes(), "node")} Ready`;
    const api = await watch.api();
    await poolRoll.reopen(api);
    await requireVersions(session, cluster, api);
  });
  if (hadEdges || cluster.edges.length > 0)
    await run.stepUnless(lacking.api, "edges", "Bring the edges in line", (remarks) => edgeRoll.converge(remarks));
  await run.stepUnless(lacking.api, "charts", "Install the other charts", async (remarks) => {
    await addons.applyWorkloads();
    remarks.leftOut = addons.missing("workloads");
  });
  return { ...plan, steps: run.steps };
}
