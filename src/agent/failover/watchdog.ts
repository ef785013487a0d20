import { statSync } from "node:fs";
import { setPriority } from "node:os";
import { exchange, isAbsence } from "../proxy/runtime.js";
import { RUN_FILE } from "../settings.js";
import { Flag } from "../support.js";

/** Silence is counted in ticks and not in time, so that a watchdog which was itself starved accuses nobody. */
export interface Patience {
  readonly tick: number;
  readonly silentTicks: number;
  readonly goodAnswers: number;
}

const QUICK: Patience = { tick: 20, silentTicks: 15, goodAnswers: 5 };
/** A large configuration keeps HAProxy from answering while it loads. */
const RELOAD_GRACE = 3000;

function isReloading(): boolean {
  return Date.now() - (statSync(RUN_FILE.reloading, { throwIfNoEntry: false })?.mtimeMs ?? 0) < RELOAD_GRACE;
}

/** Asks HAProxy at each tick, and says each time that it is sure. */
export function watchProxy({ tick, silentTicks, goodAnswers }: Patience, judge: (healthy: boolean) => void): void {
  let asking = false;
  let silent = 0;
  let good = 0;
  const fail = (): void => {
    good = 0;
    judge(false);
  };
  const ask = async (): Promise<void> => {
    asking = true;
    try {
      if (!(await exchange("show version", 10_000))) return;
      silent = 0;
      if (++good >= goodAnswers) judge(true);
    } catch (error) {
      if (isAbsence(error)) fail();
    } finally {
      asking = false;
    }
  };
  setInterval(() => {
    if (++silent > silentTicks && !isReloading()) fail();
    if (!asking) void ask();
  }, tick);
}

/** A process of its own, so that neither the agent's work nor its restart is taken for a fault. */
export function runWatchdog(): void {
  try {
    setPriority(-10);
  } catch {
    // It works without, and only notices later under load.
  }
  const faulty = new Flag(RUN_FILE.health);
  watchProxy(QUICK, (healthy) => faulty.set(!healthy));
}
