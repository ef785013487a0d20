import type { AwsCluster } from "../../cluster/model.js";
import type { Change, Plan } from "../../engine/events.js";
import { KeelsonError } from "../../errors.js";
import { Addons } from "../../kubernetes/addons/addons.js";
import { renderModule } from "../../render/render.js";
import { callerOf } from "../../tools/aws/identity.js";
import type { Machine } from "../../tools/aws/instances.js";
import { Parameters } from "../../tools/aws/parameters.js";
import type { Tofu } from "../../tools/tofu.js";
import { counted } from "../../words.js";
import { awaitUnfinished } from "./await-unfinished.js";
import type { AwsSession } from "./context.js";
import { type EdgePlan, planEdges } from "./edges/plan.js";
import { summarise } from "./infrastructure/apply.js";
import { type Held, holdBack, isFounded, markLosses, memberCount, notesOn } from "./infrastructure/data-loss.js";
import { makePlan } from "./infrastructure/read-plan.js";
import { listFound, refuseNamesake, survey } from "./infrastructure/state-diff.js";
import { Workspace } from "./infrastructure/workspace.js";
import { type BucketPlan, planBucket } from "./kubeadm/backups.js";
import { findStopped, type MemberPlan, planMembers } from "./kubeadm/members.js";
import { type Pinned, pin } from "./pins/pin.js";
import { planPools } from "./pools/plan.js";

export interface Prepared extends Pinned {
  readonly tofu: Tofu;
  /** OpenTofu's part of the plan, saved and ready for `apply`. */
  readonly infrastructure: Pick<Plan, "changed" | "changes">;
  readonly addons: Addons;
  readonly edges: EdgePlan;
  readonly members: MemberPlan;
  /** Control planes. */
  readonly stopped: readonly Machine[];
  readonly backups: BucketPlan;
  /** Whether any worker is to go. */
  readonly rolls: boolean;
  readonly held: Held;
  /** All of it. */
  readonly plan: Plan;
}

/** Seconds, for each wait. */
export const DEFAULT_TIMEOUT = 1200;

export interface Preferences {
  readonly update?: boolean;
  readonly timeoutSeconds?: number;
}

/** The steps that `plan` and `up` share. They change nothing in the account. `restore` plans as if etcd were gone. */
export async function prepare(
  session: AwsSession,
  command: "plan" | "up" | "restore",
  { update = false, timeoutSeconds = DEFAULT_TIMEOUT }: Preferences,
): Promise<Prepared> {
  const { run } = session;
  const pinned = await run.step("state", "Open the state and fetch the charts", async () => {
    await session.openToChange(command === "plan" ? "plan" : "up");
    if (command === "up") await awaitUnfinished(session, timeoutSeconds);
    return pin(session, update, command === "restore");
  });
  const { cluster } = pinned;
  const module = renderModule(cluster);
  const workspace = await run.step("prepare", "Prepare OpenTofu", () => Workspace.prepare(session, cluster, module));

  return run.step("plan", "Plan", async (remarks): Promise<Prepared> => {
    const found = await survey(session, cluster, workspace, module);
    refuseNamesake(session, cluster, found);
    const founded = command !== "restore" && (await isFounded(session, cluster));
    if (founded && cluster.controlPlane) await refuseLostKeys(session, cluster);
    if (!founded) await refuseCreatorsEntry(session, cluster);
    if (found.lost.length > 0) await workspace.write(module, found.lost);

    const infrastructure = await makePlan(workspace.tofu);
    const addons = new Addons(session, cluster, pinned.charts, timeoutSeconds);

    await addons.plan(founded);
    const weighed = founded ? markLosses(infrastructure.changes, memberCount(session)) : infrastructure.changes;
    const edges = await planEdges(session, cluster, infrastructure.changes);
    const members = planMembers(session, cluster, infrastructure.changes, founded);
    const stopped = founded ? await findStopped(session, cluster) : [];
    const pools = await planPools(session, cluster, infrastructure.changes);
    const backups = await planBucket(session, cluster);
    const [rolls, held] = [pools.length > 0, holdBack(infrastructure.changes, founded, pools.length > 0)];
    const changes = [
      ...weighed,
      ...backups.changes,
      ...stopped.map(
        ({ member }): Change => ({
          address: `control-plane.${member}`,
          action: "update",
          attributes: ["starts"],
          drift: true,
        }),
      ),
      ...members.changes,
      ...pools,
      ...addons.changes,
      ...(session.world.machines.lacking.api ? [] : edges.changes),
    ];
    remarks.detail = summarise(changes);
    const notes = [...pinned.notes, ...notesOn(session, cluster, changes), ...addons.notes, ...edges.notes];
    if (found.strays.length > 0) {
      const count = counted(found.strays.length, "resource");
      notes.push(
        `The state has lost ${count} that the file has no place for. Delete by hand:\n${listFound(found.strays)}`,
      );
    }
    const plan = { where: session.where, changed: infrastructure.changed || changes.length > 0, changes, notes };
    return {
      ...pinned,
      tofu: workspace.tofu,
      infrastructure,
      addons,
      edges,
      members,
      stopped,
      backups,
      rolls,
      held,
      plan,
    };
  });
}

/** EKS makes that entry itself, and the apply would fail on it after a quarter of an hour. */
async function refuseCreatorsEntry({ aws }: AwsSession, { eks }: AwsCluster): Promise<void> {
  if (!eks?.access.length) return;
  const caller = await callerOf(aws);
  const entry = eks.access.find(({ principal }) => principal.replace(/\/.*\//, "/") === caller);
  if (!entry) return;
  throw new KeelsonError(
    `eks.access.${entry.name} names the principal that is creating the cluster`,
    "Remove that entry: EKS makes the creator an administrator by itself.",
  );
}

/** Without them no control plane can join, and they must never be made again. */
async function refuseLostKeys(session: AwsSession, { names }: AwsCluster): Promise<void> {
  const present = await new Parameters(session.aws).list(names.controlPlaneParameters);
  const missing = names.keyParameters.filter((name) => !present.includes(name));
  if (missing.length === 0) return;
  throw new KeelsonError(
    `The cluster's keys are missing from SSM:\n${missing.map((name) => `  ${name}`).join("\n")}`,
    "Store each again as a SecureString, from the file of that name in /etc/kubernetes/pki on a control plane. Keelson never makes them a second time.",
  );
}
