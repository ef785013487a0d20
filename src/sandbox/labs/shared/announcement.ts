/** What a lab's supervisor prints once the lab is starting, and how a later command reads it. */
import { identify, type ProcessId, parentOf } from "../../../tools/process-id.js";
import type { Services } from "../../services.js";

export interface Announcement {
  /** The process that has the lab's outer namespaces. */
  readonly router: ProcessId;
  /** The loopback port that leads to the API's balancer. */
  readonly apiPort?: number;
}

/** Nothing unless this service of the sandbox runs, and has announced its lab. */
export async function announcementOf(services: Services, name: string): Promise<Announcement | undefined> {
  const supervisor = await services.idOf(name);
  if (!supervisor) return undefined;
  const log = await services.log(name);
  const line = /^\{"router".*\}$/m.exec(log)?.[0];
  const announcement = line ? (JSON.parse(line) as Announcement) : firstFormatIn(log, supervisor);
  // Asked last, so that the supervisor's number was its own while the log was read.
  return (await services.isRunning(name)) ? announcement : undefined;
}

/**
 * A lab that the first release started may still run. It printed the router's number alone, and that counts only while
 * it is the supervisor's own or its child's.
 */
function firstFormatIn(log: string, supervisor: ProcessId): Announcement | undefined {
  const [, apiPort, number] = /^(?:\{(?:"apiPort":(\d+),)?"pid":)?(\d+)\}?$/m.exec(log) ?? [];
  const pid = Number(number);
  if (!pid) return undefined;
  const router = identify(pid);
  if (![pid, parentOf(pid)].includes(supervisor.pid)) return undefined;
  return { router, apiPort: apiPort ? Number(apiPort) : undefined };
}
