import { connect } from "node:net";
import { text } from "node:stream/consumers";
import { RUN_FILE } from "../settings.js";

/** Commands that fit one line of HAProxy's buffer. */
const BATCH = 40;

/** Sends commands to HAProxy's runtime API, and gives the answer to each. */
export async function tell(commands: readonly string[], patience = 5000): Promise<string[]> {
  const answers: string[] = [];
  for (let start = 0; start < commands.length; start += BATCH) {
    const batch = commands.slice(start, start + BATCH);
    const said = await exchange(batch.join(";"), patience);
    // Each answer is some lines, and then an empty one.
    const parts = Array.from(said.matchAll(/((?:.+\n)*)\n/g), ([, lines = ""]) => lines.trimEnd());
    if (parts.length < batch.length)
      throw new Error(`HAProxy answered only ${parts.length} of ${batch.length} commands`);
    answers.push(...parts.slice(0, batch.length));
  }
  return answers;
}

export function exchange(line: string, patience: number): Promise<string> {
  const socket = connect(RUN_FILE.proxySocket);
  socket.setTimeout(patience, () => socket.destroy(new Error("HAProxy does not answer"))).write(`${line}\n`);
  return text(socket);
}

/** The worker that answers, and the digest of its base configuration. */
export async function identify(patience?: number): Promise<{ pid: number; digest: string | undefined }> {
  const info = await exchange("show info", patience ?? 5000);
  const pid = /^Pid: (\d+)$/m.exec(info)?.[1];
  if (!pid) throw new Error("HAProxy did not say who it is");
  return { pid: Number(pid), digest: /^description: (.*)$/im.exec(info)?.[1] };
}

/** Whether an error means that no HAProxy is there, rather than that it is slow. */
export function isAbsence(error: unknown): boolean {
  return ["ECONNREFUSED", "ENOENT"].includes(String((error as NodeJS.ErrnoException).code));
}

/** For each listener, each server's weight. That of one in maintenance is 0. */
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
