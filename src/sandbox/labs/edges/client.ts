import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { readdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { AwsCluster } from "../../../cluster/model.js";
import type { RunOptions } from "../../../engine/events.js";
import { KeelsonError } from "../../../errors.js";
import { configurationKey } from "../../../render/boot/edge.js";
import { bundlePath } from "../../../tools/bundles.js";
import { writeAtomically } from "../../../tools/files.js";
import { poll } from "../../../tools/poll.js";
import { identify, type ProcessId } from "../../../tools/process-id.js";
import { ACCOUNT } from "../../aws/cloud.js";
import type { Services } from "../../services.js";
import { announcementOf } from "../shared/announcement.js";
import { CONFINED, entering, WITHOUT_MOUNTS } from "../shared/confinement.js";
import { holdLabLock } from "../shared/lock/lock.js";
import { BARE, type Ground, runOn } from "../shared/network.js";
import { labsTurnedOff, missingPrograms } from "../shared/requirements.js";
import { ENVIRONMENT } from "./program/environment.js";
import { EDGE_FILE, type EdgeSettings } from "./program/settings.js";

const SERVICE = "edge-lab";

/** Each program, and the package that has it on Debian and Ubuntu. */
const PROGRAMS = {
  conntrack: "conntrack",
  haproxy: "haproxy",
  ip: "iproute2",
  keepalived: "keepalived",
  nft: "nftables",
  nsenter: "util-linux",
  setpriv: "util-linux",
};

/** Why this computer cannot run edges, if it cannot. */
export function edgeObstacle(): string | undefined {
  if (process.platform !== "linux") return "Running edges needs Linux";
  const off = labsTurnedOff();
  if (off) return off;
  const missing = missingPrograms("Running edges", PROGRAMS);
  if (missing) return `${missing.message}. ${missing.hint}`;
  const { status } = spawnSync("unshare", ["-Urnm", "ip", "link", "set", "lo", "up"], {
    env: BARE.env,
    stdio: "ignore",
  });
  return status === 0
    ? undefined
    : "Running edges needs user namespaces, which this computer withholds. Run it as root.";
}

/** The edge lab, which needs no root, seen from outside. Its program is in `edge-lab/`. */
export class EdgeGround implements Ground {
  readonly routesByOwner = false;
  readonly #services: Services;
  readonly #folder: string;
  #router: ProcessId | undefined;

  constructor(services: Services, sandboxFolder: string) {
    this.#services = services;
    this.#folder = join(sandboxFolder, SERVICE);
  }

  /** Finds the one that an earlier command started. */
  async resume(): Promise<boolean> {
    this.#router = (await announcementOf(this.#services, SERVICE))?.router;
    return this.#router !== undefined;
  }

  /** From now on, each edge instance in the emulator runs. */
  async start(
    cluster: AwsCluster,
    ports: Pick<EdgeSettings, "cloudPort" | "apiPort">,
    options: RunOptions,
  ): Promise<void> {
    await holdLabLock(this.#services, cluster.name, options);
    const { region } = cluster.aws;
    const edges = cluster.edges.map((edge) => {
      const keys = Object.fromEntries(edge.sides.map((side) => [side.side, configurationKey(cluster, edge, side)]));
      return [edge.name, { router: `${edge.subnet.address(1)}/${edge.subnet.prefix}`, keys }];
    });
    const bucket = cluster.names.bucket(ACCOUNT, region).join("");
    const settings: EdgeSettings = { ...ports, region, bucket, edges: Object.fromEntries(edges) };
    await writeAtomically(join(this.#folder, EDGE_FILE.settings), JSON.stringify(settings));
    if (await this.resume()) return;
    await this.#services.stop(SERVICE);
    const ready = async (): Promise<true | undefined> =>
      ((await this.resume()) && (await readFile(join(this.#folder, "inside.log"), "utf8")).includes("listening")) ||
      undefined;
    const service = {
      program: process.execPath,
      args: [bundlePath("edge-lab.mjs")],
      cwd: this.#folder,
      env: BARE.env,
      tidies: true,
      ready,
    };
    await this.#services.start(SERVICE, service, options.signal);
  }

  onRouter(): string[] {
    if (!this.#router) throw new KeelsonError("The sandbox's edge lab does not run", "Run `keelson up --sandbox`.");
    return entering(this.#router, "user", "net");
  }

  onMachine(id: string): string[] | undefined {
    const holder = join(this.#folder, EDGE_FILE.holder(id));
    if (!this.#router || !existsSync(holder)) return undefined;
    const saved = JSON.parse(readFileSync(holder, "utf8")) as ProcessId | number;
    // A lab of the first release wrote only the number that the machine has within the lab.
    const machine = typeof saved === "number" ? identify(saved, `/proc/${this.#router.pid}/root/proc`) : saved;
    return [
      ...entering(this.#router, "user", "mnt", "pid_for_children"),
      ...CONFINED,
      ...entering(machine, "net", "mnt", "pid_for_children"),
      ...WITHOUT_MOUNTS,
    ];
  }

  /** Stands in for `keelson-edge`, which is the only command that anything sends. */
  async run(id: string, [, command = "", ...args]: readonly string[], signal?: AbortSignal): Promise<string> {
    const prefix = this.onMachine(id);
    if (prefix && !existsSync(join(this.#folder, EDGE_FILE.disk(id), "agent.mjs")))
      throw new KeelsonError("It is not set up yet");
    const environment = Object.entries(ENVIRONMENT).map(([name, value]) => `${name}=${value}`);
    if (!prefix || command !== "sync")
      return runOn(prefix, ["env", ...environment, process.execPath, "agent.mjs", command, ...args], signal);
    const request = join(this.#folder, EDGE_FILE.syncRequest(id));
    await writeFile(request, "");
    await poll(() => !existsSync(request) || undefined, { milliseconds: 30_000, interval: 100, signal });
    return "";
  }

  /** The last lines of each program on a machine. */
  async console(id: string): Promise<string> {
    const disk = join(this.#folder, EDGE_FILE.disk(id));
    const logs = (await readdir(disk).catch(() => []))
      .filter((name) => name.endsWith(".log"))
      .map((name) => join(disk, name));
    const texts = await Promise.all(
      [join(this.#folder, "inside.log"), ...logs].map((log) => readFile(log, "utf8").catch(() => "")),
    );
    return texts.flatMap((text) => text.trim().split("\n").slice(-4)).join("\n");
  }
}
