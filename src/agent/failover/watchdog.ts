import { statSync } from "node:fs";
import { setPriority } from "node:os";
import { exchange, isAbsence } from "../proxy/runtime.js";
import { RUN_FILE } from "../settings.js";
import { Flag } from "../support.js";

/** Missing answers are counted in ticks rather than time, so that a CPU-starved watchdog reports no false failure. */
export interface HealthCheck {
  readonly tick: number;
  readonly silentTicks: number;
  readonly goodAnswers: number;
}

const QUICK: HealthCheck = { tick: 20, silentTicks: 15, goodAnswers: 5 };
/** A large configuration keeps HAProxy from answering while it loads. */
const RELOAD_GRACE_MS = 3000;

function isReloading(): boolean {
  return Date.now() - (statSync(RUN_FILE.reloading, { throwIfNoEntry: false })?.mtimeMs ?? 0) < RELOAD_GRACE_MS;
}

/** Probes HAProxy at each tick, and calls `report` whenever the result is conclusive. */
export function watchProxy({ tick, silentTicks, goodAnswers }: HealthCheck, report: (healthy: boolean) => void): void {
  let asking = false;
  let silent = 0;
  let good = 0;
  const fail = (): void => {
    good = 0;
    report(false);
  };
  const ask = async (): Promise<void> => {
    asking = true;
    try {
      if (!(await exchange("show version", 10_000))) return;
      silent = 0;
      if (++good >= goodAnswers) report(true);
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

/** Runs as a separate process, so that a busy or restarting agent is not mistaken for an HAProxy failure. */
export function runWatchdog(): void {
  try {
    setPriority(-10);
  } catch {
    // The watchdog works at normal priority too, but detects failures later under load.
  }
  const faulty = new Flag(RUN_FILE.health);
  watchProxy(QUICK, (healthy) => faulty.set(!healthy));
}
