import type { Project } from "../config/load.js";
import type { WorldOptions } from "../engine/world.js";
import { failure } from "../errors.js";
import { describeHolder, isAlive, readHolder, removeLocks } from "../state/run-lock.js";
import { withTarget } from "../targets/index.js";

export interface UnlockOptions extends WorldOptions {
  /** Is asked before the lock is removed, with a description of the lock's holder. */
  readonly confirm?: (holder: string) => boolean | Promise<boolean>;
}

/** Removes the run lock of a run that died on another machine, and gives its holder if there was one. */
export async function unlock(project: Project, options: UnlockOptions = {}): Promise<{ holder?: string }> {
  return withTarget(project, options, async ({ session }) => {
    await session.refuseRenaming();
    const holder = await readHolder(session.store);
    const description = holder && describeHolder(holder);
    if (holder && isAlive(holder)) {
      const hint = "Wait for that run to finish, or interrupt it.";
      throw failure("locked", `The lock's holder is still running: ${description}`, hint);
    }
    if (description && options.confirm && !(await options.confirm(description)))
      throw failure("cancelled", "Cancelled. The lock stays.");
    await session.awaitOrphan();
    if ((await readHolder(session.store))?.id !== holder?.id)
      throw failure("locked", "Another run has just taken the lock", "Run the command again to see who holds it.");
    await removeLocks(session.store);
    return { holder: description };
  });
}
