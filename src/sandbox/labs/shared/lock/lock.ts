import { connect } from "node:net";
import { dirname } from "node:path";
import { json } from "node:stream/consumers";
import type { RunOptions } from "../../../../engine/events.js";
import { failure } from "../../../../errors.js";
import { bundlePath } from "../../../../tools/bundles.js";
import { poll } from "../../../../tools/poll.js";
import type { Services } from "../../../services.js";
import { type LockHolder, lockAddress } from "./protocol.js";

const SERVICE = "lab-lock";
const NAME = "keelson-lab-lock";
const WAIT_TIMEOUT_MS = 60 * 60_000;

/** Returns undefined if the lock is free, or if its holder exits while answering. */
async function holderOf(name: string): Promise<LockHolder | undefined> {
  const socket = connect(lockAddress(name));
  socket.setTimeout(5000, () => socket.destroy());
  return (await json(socket).catch(() => undefined)) as LockHolder | undefined;
}

/**
 * Waits while a rehearsal holds the lock. Fails at once if a persistent sandbox does, because that never exits by
 * itself.
 */
export function awaitOtherLabs(options: RunOptions, name = NAME): Promise<void> {
  return whenFree(options, name, () => Promise.resolve(true));
}

/** Takes the lock for this sandbox until the sandbox is removed. Waits or fails as `awaitOtherLabs` does. */
export async function holdLabLock(
  services: Services,
  cluster: string,
  options: RunOptions,
  name = NAME,
): Promise<void> {
  if ((await services.isRunning(SERVICE)) && (await services.log(SERVICE)).includes("held")) return;
  const own: LockHolder = { cluster, folder: services.sandboxFolder, persistent: services.persistent };
  const service = {
    program: process.execPath,
    args: [bundlePath("lab-lock.mjs"), name, JSON.stringify(own)],
    cwd: services.folder,
    tidies: true,
    ready: (log: string) => /^(held|taken)$/m.exec(log)?.[0],
  };
  await whenFree(options, name, async () => {
    await services.stop(SERVICE);
    return (await services.start(SERVICE, service, options.signal)) === "held";
  });
}

/** Calls `take` whenever nobody holds the lock, until it succeeds. */
async function whenFree({ onEvent, signal }: RunOptions, name: string, take: () => Promise<boolean>): Promise<void> {
  let awaited: string | undefined;
  const attempt = async (): Promise<true | undefined> => {
    const other = await holderOf(name);
    if (other?.persistent) {
      throw failure(
        "locked",
        `The sandbox of ${other.cluster}, in ${other.folder}, runs a lab, and only one lab can run on a computer at a time`,
        `Run \`keelson down --sandbox\` for the cluster file in ${dirname(dirname(other.folder))}, as the user who started that sandbox.`,
      );
    }
    if (other && other.folder !== awaited) {
      const message = `Waiting for the rehearsal of ${other.cluster} to end, because only one lab can run on a computer at a time.`;
      onEvent?.({ type: "notice", message });
      awaited = other.folder;
    }
    return (!other && (await take())) || undefined;
  };
  if (await poll(attempt, { milliseconds: WAIT_TIMEOUT_MS, interval: 500, signal })) return;
  throw failure(
    "locked",
    `Timed out after an hour of waiting for another rehearsal's lab to stop${awaited ? `, in ${awaited}` : ""}`,
    "Stop that rehearsal, and run the command again.",
  );
}
