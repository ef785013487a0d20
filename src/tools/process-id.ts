import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { hasCode } from "../errors.js";
import { poll } from "./poll.js";

/** A process, told from any later one that gets the same number. */
export interface ProcessId {
  readonly pid: number;
  readonly started: string;
  /** On Linux, where `started` counts from the boot, and so can repeat after the next. */
  readonly boot?: string;
}

/** `proc` is where the processes of another PID namespace are mounted. */
export function identify(pid: number, proc?: string): ProcessId {
  return { pid, started: startOf(pid, proc) ?? "", boot: bootId() };
}

/** On Linux. Nothing for a process that is gone. */
export function parentOf(pid: number): number | undefined {
  try {
    return Number(statOf(pid)[1]);
  } catch {
    return undefined;
  }
}

export function isRunning({ pid, started, boot }: ProcessId): boolean {
  return startOf(pid) === started && (boot === undefined || boot === bootId());
}

/** Whether it ended in time. */
export async function awaitEnd(id: ProcessId, milliseconds: number, signal?: AbortSignal): Promise<boolean> {
  return (await poll(() => !isRunning(id) || undefined, { milliseconds, interval: 20, signal })) ?? false;
}

/** Sends nothing once the process has ended, whoever has its number by then. */
export function signalProcess(id: ProcessId, signal: NodeJS.Signals): void {
  try {
    if (isRunning(id)) process.kill(id.pid, signal);
  } catch (error) {
    if (!hasCode(error, "ESRCH")) throw error;
  }
}

/** Ends a process that has nothing to save. */
export async function kill(id: ProcessId): Promise<void> {
  signalProcess(id, "SIGKILL");
  await awaitEnd(id, 10_000);
}

function bootId(): string | undefined {
  return process.platform === "linux" ? readFileSync("/proc/sys/kernel/random/boot_id", "utf8").trim() : undefined;
}

/** Nothing for a process that is gone or a zombie. */
function startOf(pid: number, proc?: string): string | undefined {
  try {
    if (process.platform !== "linux") {
      const env = { ...process.env, LC_ALL: "C", TZ: "UTC" };
      const line = execFileSync("ps", ["-o", "state=,lstart=", "-p", String(pid)], { encoding: "utf8", env }).trim();
      return line.startsWith("Z") ? undefined : line.replace(/^\S+\s+/, "");
    }
    const fields = statOf(pid, proc);
    return fields[0] === "Z" ? undefined : fields[19];
  } catch {
    return undefined;
  }
}

/** The fields after the program's name, which is in brackets and may hold anything. */
function statOf(pid: number, proc = "/proc"): string[] {
  const stat = readFileSync(`${proc}/${pid}/stat`, "utf8");
  return stat.slice(stat.lastIndexOf(")") + 2).split(" ");
}
