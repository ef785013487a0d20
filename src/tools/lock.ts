/** A lock file that names its holder, and that another process can take over safely once the holder has died. */
import { randomUUID } from "node:crypto";
import { readlinkSync } from "node:fs";
import { hostname, userInfo } from "node:os";
import { z } from "zod";
import { sha256 } from "./digest.js";
import { type FileStore, parseIfIntact } from "./files.js";
import { identify, isRunning, processIdSchema } from "./process-id.js";

const holderSchema = z.object({
  format: z.number(),
  id: z.string(),
  user: z.string(),
  host: z.string(),
  /** The PID namespace. Containers can share a host name and still not see each other's processes. */
  processSpace: z.string(),
  process: processIdSchema,
  command: z.string(),
  since: z.string(),
});

type KnownHolder = Readonly<z.infer<typeof holderSchema>> & { readonly damaged?: undefined };

/** The run that holds a lock. A damaged lock file names no run, and its id is derived from its bytes. */
export type Holder = KnownHolder | { readonly id: string; readonly damaged: true };

export interface TakeoverPolicy {
  isAbandoned(holder: Holder): boolean;
  /** Every process that finds the abandoned lock calls this, before they compete for it. */
  beforeTakeover?(holder: Holder): Promise<void>;
  /** The names of files that are removed along with an abandoned lock. */
  readonly alsoRemove?: readonly string[];
}

/** `holder` is absent when the lock kept changing hands. */
export type LockAttempt = { readonly release: () => Promise<void> } | { readonly holder: Holder | undefined };

export async function readLock(store: FileStore, name: string): Promise<Holder | undefined> {
  const content = await store.read(name);
  return content && (parseIfIntact(content, holderSchema) ?? { id: sha256(content).slice(0, 16), damaged: true });
}

export function describeHolder(holder: Holder): string {
  if (holder.damaged) return "an unknown run, whose lock file is empty or damaged";
  const { user, host, process, command, since } = holder;
  return `${user}@${host} (process ${process.pid}), who started \`keelson ${command}\` at ${since}`;
}

/** Undefined when that cannot be known: the holder ran on another computer, or its lock file is damaged. */
export function isAlive(holder: Holder): boolean | undefined {
  if (holder.damaged || holder.host !== hostname() || holder.processSpace !== processSpace()) return undefined;
  return isRunning(holder.process);
}

/** Takes the lock if it is free or abandoned, without waiting. Of several callers at once, at most one succeeds. */
export async function tryLock(
  store: FileStore,
  name: string,
  command: string,
  policy: TakeoverPolicy,
): Promise<LockAttempt> {
  const mine = thisProcess(command);
  const release = async (): Promise<void> => {
    if ((await readLock(store, name))?.id === mine.id) await store.remove(name);
  };
  let holder: Holder | undefined;
  for (let tries = 0; tries < 3; tries++) {
    if (await store.create(name, JSON.stringify(mine))) return { release };
    holder = await readLock(store, name);
    if (!holder) continue;
    // When S3's answer is lost, the SDK's retry is refused because the first attempt succeeded.
    if (holder.id === mine.id) return { release };
    if (!policy.isAbandoned(holder)) break;
    await policy.beforeTakeover?.(holder);
    await removeAbandoned(store, name, command, holder, policy);
  }
  return { holder };
}

/**
 * Two processes can find the same abandoned lock, and the slower must not remove the faster one's new lock. So the
 * removal takes a lock of its own, which is taken over in turn if its holder dies.
 */
async function removeAbandoned(
  store: FileStore,
  name: string,
  command: string,
  { id }: Holder,
  { isAbandoned, alsoRemove = [] }: TakeoverPolicy,
): Promise<void> {
  const claim = await tryLock(store, `${name}.${id}.breaking`, command, {
    isAbandoned: (claimant) => claimant.damaged || isAbandoned(claimant),
  });
  if (!("release" in claim)) return;
  try {
    if ((await readLock(store, name))?.id === id) for (const file of [...alsoRemove, name]) await store.remove(file);
  } finally {
    await claim.release();
  }
}

function thisProcess(command: string): KnownHolder {
  return {
    format: 1,
    id: randomUUID(),
    user: orUnknown(() => userInfo().username),
    host: hostname(),
    processSpace: processSpace(),
    process: identify(process.pid),
    command,
    since: new Date().toISOString(),
  };
}

const processSpace = (): string => orUnknown(() => readlinkSync("/proc/self/ns/pid"));

function orUnknown(read: () => string): string {
  try {
    return read();
  } catch {
    return "unknown";
  }
}
