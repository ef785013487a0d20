/** The line that a lab's supervisor logs when it has created the namespaces, by which later commands find the lab. */
import { identify, type ProcessId, parentOf } from "../../../tools/process-id.js";
import type { Services } from "../../services.js";

export interface Announcement {
  /** The process that holds the lab's outer namespaces. */
  readonly router: ProcessId;
  /** The loopback port that leads to the API's load balancer. */
  readonly apiPort?: number;
}

/** Returns undefined unless the named service is running and has announced its lab. */
export async function announcementOf(services: Services, name: string): Promise<Announcement | undefined> {
  const supervisor = await services.idOf(name);
  if (!supervisor) return undefined;
  const log = await services.log(name);
  const line = /^\{"router".*\}$/m.exec(log)?.[0];
  const announcement = line ? (JSON.parse(line) as Announcement) : firstFormatIn(log, supervisor);
  // Checked last, which proves that the supervisor's PID was not reused while the log was read.
  return (await services.isRunning(name)) ? announcement : undefined;
}

/**
 * A lab that the first release started may still be running. Its supervisor logged the router's PID without a start
 * time, so the PID is trusted only if it belongs to the supervisor or to one of its children.
 */
function firstFormatIn(log: string, supervisor: ProcessId): Announcement | undefined {
  const [, apiPort, number] = /^(?:\{(?:"apiPort":(\d+),)?"pid":)?(\d+)\}?$/m.exec(log) ?? [];
  const pid = Number(number);
  if (!pid) return undefined;
  const router = identify(pid);
  if (![pid, parentOf(pid)].includes(supervisor.pid)) return undefined;
  return { router, apiPort: apiPort ? Number(apiPort) : undefined };
}
