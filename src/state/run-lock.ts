import { failure, type KeelsonError } from "../errors.js";
import { describeHolder, type Holder, isAlive, readLock, tryLock } from "../tools/lock.js";
import { STATE_FILE, type Store } from "./store.js";

export { describeHolder, type Holder, isAlive };

/** The run that is working on the cluster, if any. */
export function readHolder(store: Store): Promise<Holder | undefined> {
  return readLock(store, STATE_FILE.runLock);
}

/** Removes the run lock and OpenTofu's state lock, whoever holds them. */
export async function removeLocks(store: Store): Promise<void> {
  await store.remove(STATE_FILE.tofuLock);
  await store.remove(STATE_FILE.runLock);
}

/**
 * Takes the cluster's run lock, and returns the function that releases it. The lock of a process that died on this
 * computer is taken over once `beforeTakeover` has returned.
 */
export async function lockRun(
  store: Store,
  command: string,
  beforeTakeover: (dead: Holder) => Promise<void>,
): Promise<() => Promise<void>> {
  const attempt = await tryLock(store, STATE_FILE.runLock, command, {
    isAbandoned: (holder) => isAlive(holder) === false,
    beforeTakeover,
    alsoRemove: [STATE_FILE.tofuLock],
  });
  if ("release" in attempt) return attempt.release;
  throw locked(store, attempt.holder);
}

function locked({ location }: Store, holder: Holder | undefined): KeelsonError {
  if (holder?.damaged) {
    return failure(
      "locked",
      `The cluster is locked, and its lock file ${location}/${STATE_FILE.runLock} is empty or damaged`,
      "Make sure that no other run is working on this cluster, then run `keelson unlock`.",
    );
  }
  const wait = "Wait for that run to finish.";
  return failure(
    "locked",
    `The cluster is locked by ${holder ? describeHolder(holder) : "another run"}`,
    holder && isAlive(holder) ? wait : `${wait} If it has died, run \`keelson unlock\`.`,
  );
}
