import { randomUUID } from "node:crypto";
import { readlinkSync } from "node:fs";
import { hostname, userInfo } from "node:os";
import { KeelsonError } from "../errors.js";
import { identify, isRunning, type ProcessId } from "../tools/process-id.js";
import { STATE_FILE, type Store } from "./store.js";

/** Who is working on a cluster. */
export interface Holder {
  readonly format: 1;
  readonly id: string;
  readonly user: string;
  readonly host: string;
  /** Containers can share a host name and still not see each other's processes. */
  readonly processSpace: string;
  readonly process: ProcessId;
  readonly command: string;
  readonly since: string;
}

function attempt(read: () => string): string {
  try {
    return read();
  } catch {
    return "unknown";
  }
}

function me(command: string): Holder {
  return {
    format: 1,
    id: randomUUID(),
    user: attempt(() => userInfo().username),
    host: hostname(),
    processSpace: attempt(() => readlinkSync("/proc/self/ns/pid")),
    process: identify(process.pid),
    command,
    since: new Date().toISOString(),
  };
}

export function describeHolder({ user, host, process, command, since }: Holder): string {
  return `${user}@${host} (process ${process.pid}), who started \`keelson ${command}\` at ${since}`;
}

export async function readHolder(store: Store): Promise<Holder | undefined> {
  const saved = await store.read(STATE_FILE.runLock);
  return saved && (JSON.parse(saved.toString()) as Holder);
}

/** Nothing when it ran elsewhere, where this machine cannot look. */
export function isAlive(holder: Holder): boolean | undefined {
  const here = me("");
  return holder.host === here.host && holder.processSpace === here.processSpace ? isRunning(holder.process) : undefined;
}

/** Removes the lock of a run that is over, and OpenTofu's with it. False when another process is doing that. */
export async function breakLock(store: Store, holder: Holder): Promise<boolean> {
  // Two runs can find the same dead lock. The slower must not then remove the faster one's new lock.
  const claim = `${STATE_FILE.runLock}.${holder.id}.breaking`;
  if (!(await store.create(claim, holder.id))) return false;
  try {
    if ((await readHolder(store))?.id === holder.id) await removeLocks(store);
    return true;
  } finally {
    await store.remove(claim);
  }
}

export async function removeLocks(store: Store): Promise<void> {
  await store.remove(STATE_FILE.tofuLock);
  await store.remove(STATE_FILE.runLock);
}

/**
 * Takes the cluster's run lock, and gives the function that releases it. The lock of a process that died on this
 * machine is taken over, once `beforeTakeover` has returned.
 */
export async function lockRun(
  store: Store,
  command: string,
  beforeTakeover: (dead: Holder) => Promise<void>,
): Promise<() => Promise<void>> {
  const mine = me(command);
  let holder: Holder | undefined;
  for (let tries = 0; tries < 3; tries++) {
    if (await store.create(STATE_FILE.runLock, JSON.stringify(mine))) {
      return async () => {
        if ((await readHolder(store))?.id === mine.id) await store.remove(STATE_FILE.runLock);
      };
    }
    holder = await readHolder(store);
    if (!holder) continue;
    if (isAlive(holder) !== false) break;
    await beforeTakeover(holder);
    await breakLock(store, holder);
  }
  throw new KeelsonError(
    `The cluster is locked by ${holder ? describeHolder(holder) : "another run"}`,
    holder && isAlive(holder) ? "Wait for that to end." : "Wait for that to end. If it is dead, run `keelson unlock`.",
  );
}
