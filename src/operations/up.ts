import type { Project } from "../spec/load.js";
import { counted } from "../words.js";
import { AwsSession } from "./aws-session.js";
import { compile } from "./compile.js";
import { askFirst, type ConfirmOptions } from "./confirm.js";
import { EdgeRoll } from "./edges/roll.js";
import type { Plan, StepResult } from "./events.js";
import type { PlanOptions } from "./plan.js";
import { Stages } from "./steps/apply.js";
import { Watch } from "./steps/await-cluster.js";
import { commit, refuseLosses, refuseQuorumLoss } from "./steps/commit.js";
import { DEFAULT_TIMEOUT, prepare } from "./steps/prepare.js";
import { upOnLibvirt } from "./talos/up.js";

export interface UpOptions extends PlanOptions, ConfirmOptions {
  /** Goes on even when the plan ends an etcd member or changes the API's name. */
  readonly allowDataLoss?: boolean;
  /** How long to wait for the API, for the nodes, and for each release. Default: 1200. */
  readonly timeoutSeconds?: number;
}

export interface UpResult extends Plan {
  readonly steps: readonly StepResult[];
}

/** Makes the world match the file. It can always be run again: after an edit, a failure or a kill. */
export async function up(project: Project, options: UpOptions = {}): Promise<UpResult> {
  const compiled = compile(project);
  options.onEvent?.({ type: "warnings", diagnostics: compiled.diagnostics });
  if (compiled.cluster.distribution === "talos") return upOnLibvirt(project, compiled.cluster, options);
  return AwsSession.with(project, compiled.cluster, options, async (session) => {
    const { run, world } = session;
    const prepared = await prepare(session, "up", options);
    const { cluster, plan, tofu, infrastructure, addons, edges } = prepared;
    const seconds = options.timeoutSeconds ?? DEFAULT_TIMEOUT;

    run.emit({ type: "plan", plan });
    refuseQuorumLoss(session, plan);
    if (!options.allowDataLoss) refuseLosses(plan);
    await askFirst(run, plan, options);

    const hadEdges = session.pins?.edges !== undefined;
    const record = await commit(session, prepared);
    const stages = new Stages(run, tofu, infrastructure.changes, edges.deferred.values());
    const edgeRoll = new EdgeRoll(session, cluster, edges, stages, seconds);
    if (infrastructure.changed) {
      await run.step("apply", "Apply", async () => {
        await edgeRoll.vacate();
        await stages.first();
      });
    }

    const { lacking } = world.machines;
    const watch = new Watch(session, cluster, seconds);
    await run.stepUnless(lacking.api, "api", "Wait for the API", async () => {
      await world.machines.start(cluster);
      await watch.api();
      await session.save({ ...record, founded: true });
    });
    await run.stepUnless(lacking.api, "network", "Install the network", async (remarks) => {
      await addons.applyNetwork();
      remarks.leftOut = addons.missing("network");
    });
    await run.stepUnless(lacking.nodes, "nodes", "Wait for the nodes", async (remarks) => {
      remarks.detail = `${counted(await watch.nodes(), "node")} Ready`;
    });
    if (hadEdges || cluster.edges.length > 0)
      await run.stepUnless(lacking.api, "edges", "Bring the edges in line", (remarks) => edgeRoll.converge(remarks));
    await run.stepUnless(lacking.api, "charts", "Install the other charts", async (remarks) => {
      await addons.applyWorkloads();
      remarks.leftOut = addons.missing("workloads");
    });
    return { ...plan, steps: run.steps };
  });
}
