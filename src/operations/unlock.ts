import type { Project } from "../config/load.js";
import type { WorldOptions } from "../engine/world.js";
import { KeelsonError } from "../errors.js";
import { describeHolder, isAlive, readHolder, removeLocks } from "../state/run-lock.js";
import { withAnySession } from "../targets/index.js";

export interface UnlockOptions extends WorldOptions {
  /** Asked, with a description of the holder, before the lock is removed. */
  readonly confirm?: (holder: string) => boolean | Promise<boolean>;
}

/** Removes the run lock of a run that died on another machine. Gives its holder, if it had one. */
export async function unlock(project: Project, options: UnlockOptions = {}): Promise<{ holder?: string }> {
  return withAnySession(project, options, async (session) => {
    const holder = await readHolder(session.store);
    const description = holder && describeHolder(holder);
    if (holder && isAlive(holder)) {
      throw new KeelsonError(`The lock's holder is still running: ${description}`, "Wait for it, or interrupt it.");
    }
    if (description && options.confirm && !(await options.confirm(description))) {
      throw new KeelsonError("Cancelled. The lock stays.");
    }
    await session.awaitOrphan();
    if ((await readHolder(session.store))?.id !== holder?.id) {
      throw new KeelsonError("The lock has just changed hands", "Run this again to see who has it.");
    }
    await removeLocks(session.store);
    return { holder: description };
  });
}
