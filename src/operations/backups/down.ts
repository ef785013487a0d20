import type { Change } from "../../engine/events.js";
import { askFirst } from "../../engine/execute.js";
import type { AwsSession } from "../../targets/aws/context.js";
import type { TalosSession } from "../../targets/talos/context.js";
import { counted } from "../../words.js";
import { shelfOf } from "../backup.js";
import type { DownOptions, DownResult } from "../down.js";

/** What `down` does with the backups. A shelf that holds none goes in any case. */
export async function planShelf(
  session: AwsSession | TalosSession,
  deleteBackups: boolean | undefined,
): Promise<{ changes: Change[]; notes: string[]; apply(): Promise<void> }> {
  const shelf = session.written.eks ? undefined : shelfOf(session);
  const count = (await shelf?.list())?.length ?? 0;
  const goes = deleteBackups && count > 0;
  return {
    changes: goes
      ? [{ address: "backups", action: "delete", loses: `${counted(count, "backup")} in ${shelf?.location}` }]
      : [],
    notes:
      goes || count === 0
        ? []
        : [`${shelf?.location} keeps its ${counted(count, "backup")}. \`keelson down --delete-backups\` deletes them.`],
    // The control plane may have taken its first since the plan.
    apply: async () => {
      if (deleteBackups || (await shelf?.list())?.length === 0) await shelf?.destroy();
    },
  };
}

/** Its backups may be left. */
export async function downWithoutCluster(
  session: AwsSession | TalosSession,
  options: DownOptions,
): Promise<DownResult> {
  const { run, where, written } = session;
  const { changes, notes, apply } = await planShelf(session, options.deleteBackups);
  const plan = { where, changed: changes.length > 0, changes, notes: [`${written.name} is not up.`, ...notes] };
  if (plan.changed) {
    run.emit({ type: "plan", plan });
    await askFirst(run, plan, options);
    await run.step("backups", "Delete the backups", apply);
  }
  return { ...plan, steps: run.steps };
}
