import { connect } from "node:net";
import { text } from "node:stream/consumers";
import { RUN_FILE } from "../settings.js";

/** How many commands fit on one line in HAProxy's buffer. */
const BATCH = 40;

/** Sends commands to HAProxy's runtime API, and returns the answer to each. */
export async function tell(commands: readonly string[], timeoutMs = 5000): Promise<string[]> {
  const answers: string[] = [];
  for (let start = 0; start < commands.length; start += BATCH) {
    const batch = commands.slice(start, start + BATCH);
    const reply = await exchange(batch.join(";"), timeoutMs);
    // An empty line terminates each answer.
    const parts = Array.from(reply.matchAll(/((?:.+\n)*)\n/g), ([, lines = ""]) => lines.trimEnd());
    if (parts.length < batch.length)
      throw new Error(`HAProxy answered only ${parts.length} of ${batch.length} commands`);
    answers.push(...parts.slice(0, batch.length));
  }
  return answers;
}

export function exchange(line: string, timeoutMs: number): Promise<string> {
  const socket = connect(RUN_FILE.proxySocket);
  socket.setTimeout(timeoutMs, () => socket.destroy(new Error("HAProxy does not answer"))).write(`${line}\n`);
  return text(socket);
}

/** Returns the pid of the HAProxy worker that answers, and the digest of its base configuration. */
export async function identify(timeoutMs?: number): Promise<{ pid: number; digest: string | undefined }> {
  const info = await exchange("show info", timeoutMs ?? 5000);
  const pid = /^Pid: (\d+)$/m.exec(info)?.[1];
  if (!pid) throw new Error("HAProxy's answer to `show info` has no pid");
  return { pid: Number(pid), digest: /^description: (.*)$/im.exec(info)?.[1] };
}

/** Whether an error means that HAProxy is not running, rather than that it is slow. */
export function isAbsence(error: unknown): boolean {
  return ["ECONNREFUSED", "ENOENT"].includes(String((error as NodeJS.ErrnoException).code));
}

/** The weight of each server, by listener. A server in maintenance has weight 0. */
export type Servers = Map<string, Map<string, number>>;

export async function readServers(): Promise<Servers> {
  const names = await exchange("show backend", 5000);
  const servers: Servers = new Map(names.match(/^port_\d+$/gm)?.map((name) => [name, new Map()]));
  for (const line of (await exchange("show servers state", 5000)).split("\n")) {
    const [, listener = "", , server = "", , , maintenance, weight] = line.split(" ");
    servers.get(listener)?.set(server, Number(maintenance) & 1 ? 0 : Number(weight));
  }
  return servers;
}
