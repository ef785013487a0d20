import { readFile, rm, writeFile } from "node:fs/promises";
import { createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import type { Machine } from "../machine.js";
import { log, metrics } from "../observe.js";
import type { Listener } from "../routes.js";
import { RUN_FILE } from "../settings.js";
import { baseDigest, listenerName, serverName, serverOptions, storeProxyConfig } from "./config.js";
import { identify, readServers, type Servers, tell } from "./runtime.js";

/** HAProxy drops a reload signal that arrives during another reload, so the signal is repeated. */
const RELOAD = { signals: 4, timeoutMs: 5000 };

/** Reconciles the running HAProxy with the listeners. Only a new listener or base configuration causes a reload. */
export class LoadBalancer {
  /** Ports that another process is listening on. */
  readonly occupied = new Set<number>();
  readonly #machine: Machine;
  /** The last known state of the running HAProxy. */
  #running: { readonly pid: number; readonly servers: Servers } | undefined;

  constructor(machine: Machine) {
    this.#machine = machine;
  }

  /** Test-binds each new port, because a port that HAProxy cannot bind would fail the whole reload. */
  async findOccupied(listeners: readonly Listener[]): Promise<boolean> {
    const { servers } = await this.#look();
    const fresh = listeners.filter((listener) => listener.protocol === "tcp" && !servers.has(listenerName(listener)));
    const before = [...this.occupied].join();
    for (const port of new Set([...this.occupied, ...fresh.map(({ port }) => port)])) {
      if (await canBind(this.#machine.floating, port)) this.occupied.delete(port);
      else this.occupied.add(port);
    }
    return before !== [...this.occupied].join();
  }

  async apply(all: readonly Listener[]): Promise<void> {
    const listeners = all.filter(({ protocol }) => protocol === "tcp");
    try {
      const { pid, servers, digest } = await this.#look();
      const lacks = listeners.some((listener) => !servers.has(listenerName(listener)));
      if (lacks || digest !== baseDigest(this.#machine)) await this.#reload(pid, listeners);
      else await update(servers, listeners);
    } catch (error) {
      this.#running = undefined;
      throw error;
    }
  }

  /** Deletes the servers in maintenance whose last connection has ended. */
  async sweep(): Promise<void> {
    const { servers } = await this.#look();
    const retired = [...servers].flatMap(([listener, weights]) =>
      [...weights].flatMap(([server, weight]) => (weight === 0 ? [{ listener, server, weights }] : [])),
    );
    const answers = await tell(retired.map(({ listener, server }) => `del server ${listener}/${server}`));
    for (const [index, { server, weights }] of retired.entries())
      if (/^(Server deleted|No such server)/.test(answers[index] ?? "")) weights.delete(server);
  }

  async #look(): Promise<{ pid: number; digest: string | undefined; servers: Servers }> {
    const { pid, digest } = await identify();
    if (this.#running?.pid !== pid) this.#running = { pid, servers: await readServers() };
    return { ...this.#running, digest };
  }

  async #reload(worker: number, listeners: readonly Listener[]): Promise<void> {
    await storeProxyConfig(this.#machine, listeners, true);
    const master = Number(/^PPid:\s+(\d+)/m.exec(await readFile(`/proc/${worker}/status`, "utf8"))?.[1]);
    if (!(master > 1)) throw new Error("HAProxy runs without its master process, so it cannot reload");
    await writeFile(RUN_FILE.reloading, "");
    try {
      for (let signals = 0; signals < RELOAD.signals; signals++) {
        process.kill(master, "SIGUSR2");
        for (const end = performance.now() + RELOAD.timeoutMs; performance.now() < end; await sleep(10)) {
          if ((await identify().catch(() => ({ pid: worker }))).pid === worker) continue;
          metrics.reloads.inc();
          return log.info({ listeners: listeners.length }, "reloaded HAProxy");
        }
      }
      throw new Error("HAProxy did not load the new configuration. See HAProxy's journal for the reason.");
    } finally {
      await rm(RUN_FILE.reloading, { force: true });
    }
  }
}

/** Adds new servers before it disables old ones. A disabled server keeps its connections, and gets no new ones. */
async function update(servers: Servers, listeners: readonly Listener[]): Promise<void> {
  const wanted = new Map(listeners.map((listener) => [listenerName(listener), listener]));
  const arrivals: string[] = [];
  const departures: string[] = [];
  for (const [name, weights] of servers) {
    const listener = wanted.get(name);
    const kept = new Set<string>();
    for (const backend of listener?.backends ?? []) {
      const server = serverName(listener as Listener, backend);
      const [path, had] = [`${name}/${server}`, weights.get(server)];
      kept.add(server);
      if (had === backend.weight) continue;
      if (had === undefined) arrivals.push(`add server ${path} ${serverOptions(listener as Listener, backend)}`);
      else arrivals.push(`set weight ${path} ${backend.weight}`);
      if (!had) arrivals.push(`enable health ${path}`, `enable server ${path}`);
      weights.set(server, backend.weight);
    }
    for (const [server, weight] of weights) {
      if (weight === 0 || kept.has(server)) continue;
      departures.push(`disable server ${name}/${server}`);
      weights.set(server, 0);
    }
  }
  const commands = [...arrivals, ...departures];
  const answers = await tell(commands);
  const refused = answers.findIndex((answer) => answer !== "" && answer !== "New server registered.");
  if (refused >= 0) throw new Error(`HAProxy answered "${commands[refused]}" with: ${answers[refused]}`);
}

function canBind(host: string, port: number): Promise<boolean> {
  return new Promise((resolve) => {
    const server = createServer((socket) => socket.destroy());
    server.once("error", () => resolve(false)).listen(port, host, () => server.close(() => resolve(true)));
  });
}
