import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, existsSync, openSync } from "node:fs";
import { mkdir, rm, writeFile } from "node:fs/promises";
import { get } from "node:http";
import { join, resolve } from "node:path";
import { buffer } from "node:stream/consumers";
import type { Configuration } from "../../../../agent/settings.js";
import { AGENT_FOLDER } from "../../../../cluster/names.js";
import { writeAtomically } from "../../../../tools/files.js";
import { identify, type ProcessId } from "../../../../tools/process-id.js";
import type { Instance } from "../../nodes/program/emulator.js";
import { LAB_ADDRESS, LAB_FILE } from "../../nodes/program/settings.js";
import { entering, WITHOUT_MOUNTS } from "../../shared/confinement.js";
import { ENVIRONMENT } from "./environment.js";
import script from "./machine.sh?raw";
import { EDGE_FILE } from "./settings.js";

const agent = (command: string): string[] => [process.execPath, "--max-semi-space-size=2", "agent.mjs", command];

/** What systemd runs on a real one, and how many milliseconds it waits before a restart. */
const UNITS = {
  haproxy: { command: ["haproxy", "-W", "-f", "haproxy.cfg"], pause: 1000 },
  keepalived: {
    command: ["sh", "-c", 'exec keepalived --dont-fork --log-console --no-syslog --vrrp -f "$PWD/keepalived.conf"'],
    pause: 1000,
  },
  watchdog: { command: agent("watchdog"), pause: 100 },
  agent: { command: agent("run"), pause: 500 },
};

/** Ends the units that read the configuration only at their start. It runs in the machine's own PID namespace. */
const RESTART = `for process in /proc/[0-9]*; do
  ! grep -qszxE 'LAB_UNIT=(keepalived|watchdog|agent)' "$process/environ" || kill "\${process#/proc/}"
done`;

type Unit = keyof typeof UNITS;

/** `machine.sh` needs two seconds at most. */
const STOP_TIMEOUT_MS = 10_000;

let links = 0;

/** One edge instance: network, mount and PID namespaces, in which this stands in for systemd and `setup.sh`. */
export class EdgeMachine {
  readonly #id: string;
  readonly #holder: ChildProcess;
  readonly #holderId: ProcessId;
  readonly #exited: Promise<unknown>;
  readonly #running = new Set<Unit>();
  #on = true;

  private constructor(id: string, holder: ChildProcess) {
    this.#id = id;
    this.#holder = holder;
    this.#holderId = identify(holder.pid ?? -1);
    this.#exited = once(holder, "exit");
  }

  static async powerOn({ id, address }: Instance, router: string, bridge: string): Promise<EdgeMachine> {
    await mkdir(EDGE_FILE.disk(id), { recursive: true });
    const network = openSync("/proc/self/ns/net", "r");
    const holder = spawn(
      "unshare",
      ["--mount", "--net", "--pid", "--fork", "--kill-child", "--mount-proc", "bash", "-c", script],
      {
        cwd: EDGE_FILE.disk(id),
        env: { ...process.env, ADDRESS: address, ROUTER: router, BRIDGE: bridge, LINK: `machine${++links}` },
        stdio: ["pipe", "pipe", "inherit", network],
      },
    );
    closeSync(network);
    holder.stdin?.on("error", () => undefined);
    await Promise.race([once(holder.stdout ?? holder, "data"), once(holder, "exit")]);
    if (holder.exitCode !== null) throw new Error(`${id} did not start`);
    const machine = new EdgeMachine(id, holder);
    await writeAtomically(EDGE_FILE.holder(id), JSON.stringify(machine.#holderId));
    return machine;
  }

  async powerOff(): Promise<void> {
    this.#on = false;
    this.#holder.stdin?.end();
    await rm(EDGE_FILE.holder(this.#id), { force: true });
    const stuck = setTimeout(() => this.#holder.kill("SIGKILL"), STOP_TIMEOUT_MS);
    await this.#exited;
    clearTimeout(stuck);
  }

  /** At its start, and when it is asked to. Until the bucket has its configuration it waits. */
  async setUp(bucket: string, key: string): Promise<void> {
    const request = EDGE_FILE.syncRequest(this.#id);
    if (this.#running.size > 0 && !existsSync(request)) return;
    const text = await fetchObject(bucket, key);
    const configuration = text && (JSON.parse(text.toString()) as Configuration);
    const program = configuration && (await fetchObject(bucket, AGENT_FOLDER + configuration.agent));
    if (!text || !program) return;
    const onDisk = (name: string): string => join(EDGE_FILE.disk(this.#id), name);
    // In place, because it is bound over /etc/hosts. The others may be read at any moment.
    await writeFile(onDisk("hosts"), `127.0.0.1 localhost\n${LAB_ADDRESS} ${configuration.api.host}\n`);
    await writeAtomically(onDisk("edge.json"), text);
    await writeAtomically(onDisk("agent.mjs"), program);

    const [status] = await once(this.#spawn("prepare", agent("prepare")), "exit");
    if (status !== 0) throw new Error(`${this.#id} could not be prepared`);
    // They are started again as after a crash.
    if (this.#running.size > 0) await once(this.#spawn("prepare", ["bash", "-c", RESTART]), "exit");
    for (const unit of Object.keys(UNITS) as Unit[]) if (!this.#running.has(unit)) this.#supervise(unit);
    await rm(request, { force: true });
  }

  #supervise(unit: Unit): void {
    if (!this.#on) return;
    const { command, pause } = UNITS[unit];
    this.#running.add(unit);
    const child = this.#spawn(unit, ["env", `LAB_UNIT=${unit}`, ...command]);
    child.once("exit", () => setTimeout(() => this.#supervise(unit), pause));
  }

  #spawn(name: string, command: readonly string[]): ChildProcess {
    const log = openSync(resolve(EDGE_FILE.disk(this.#id), `${name}.log`), "a");
    // With a shell in between, because nsenter stops itself when its child is stopped, and is not woken with it.
    const [program = "", ...args] = [
      ...entering(this.#holderId, "net", "mnt", "pid_for_children"),
      ...WITHOUT_MOUNTS,
      "sh",
      "-c",
      '"$@"; exit',
      name,
      ...command,
    ];
    const child = spawn(program, args, {
      env: { PATH: process.env.PATH, ...ENVIRONMENT },
      stdio: ["ignore", log, log],
    });
    closeSync(log);
    return child;
  }
}

function fetchObject(bucket: string, key: string): Promise<Buffer | undefined> {
  const headers = {
    authorization: "AWS4-HMAC-SHA256 Credential=sandbox/0/us-east-1/s3/aws4_request",
    host: "127.0.0.1",
  };
  return new Promise((done, fail) => {
    get({ socketPath: LAB_FILE.cloud, path: `/${bucket}/${key}`, headers, agent: false }, (response) =>
      done(response.statusCode === 200 ? buffer(response) : void response.resume()),
    ).on("error", fail);
  });
}
