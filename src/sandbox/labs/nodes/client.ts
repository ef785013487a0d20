import { existsSync, readFileSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { AwsCluster } from "../../../cluster/model.js";
import type { RunOptions } from "../../../engine/events.js";
import { hasCode, KeelsonError } from "../../../errors.js";
import { bundlePath } from "../../../tools/bundles.js";
import { readIfPresent, writeAtomically } from "../../../tools/files.js";
import type { Address } from "../../../tools/kubernetes.js";
import { identify, type ProcessId } from "../../../tools/process-id.js";
import type { Toolchain } from "../../../tools/toolchain.js";
import type { Services } from "../../services.js";
import { type Announcement, announcementOf } from "../shared/announcement.js";
import { entering } from "../shared/confinement.js";
import { holdLabLock } from "../shared/lock/lock.js";
import type { Ground } from "../shared/network.js";
import { SYSTEM_PATH } from "../shared/requirements.js";
import { settingsFor } from "./contents.js";
import { nodeImage } from "./image/image.js";
import { type Cgroups, childOf, ownCgroups, peakMemory, recordedCgroups, removeCgroups } from "./program/cgroups.js";
import { LAB_FILE, type Settings } from "./program/settings.js";

const SERVICE = "lab";

/** systemd's, in one of a machine's cgroups. The file can go at any moment. */
function firstProcessIn(folder: string): number | undefined {
  try {
    return Number.parseInt(readFileSync(join(folder, "payload/init.scope/cgroup.procs"), "utf8"), 10) || undefined;
  } catch (error) {
    if (hasCode(error, "ENOENT", "ENODEV")) return undefined;
    throw error;
  }
}

/** The private network in which a sandbox's instances boot, seen from outside. Its program is in `../lab/`. */
export class Lab implements Ground {
  readonly routesByOwner = true;
  readonly #services: Services;
  readonly #folder: string;
  #keeper: Announcement | undefined;
  #cgroups: Cgroups | undefined;

  constructor(services: Services, sandboxFolder: string) {
    this.#services = services;
    this.#folder = join(sandboxFolder, SERVICE);
  }

  /** The API's balancer. */
  get address(): Address {
    return { host: "127.0.0.1", port: this.#keeper?.apiPort ?? 0 };
  }

  get cgroupVersion(): number | undefined {
    return this.#cgroups?.version;
  }

  /** Finds the one that an earlier command started. */
  async resume(): Promise<boolean> {
    this.#keeper = await announcementOf(this.#services, SERVICE);
    if (this.#keeper) this.#cgroups = await recordedCgroups(this.#folder);
    return this.#keeper !== undefined;
  }

  /** From now on, every instance in the emulator boots. A lab that has died starts again, with the disks it had. */
  async start(cluster: AwsCluster, cloudPort: number, toolchain: Toolchain, options: RunOptions): Promise<void> {
    await holdLabLock(this.#services, cluster.name, options);
    const image = await nodeImage(cluster, toolchain, options);
    const file = join(this.#folder, LAB_FILE.settings);
    const saved = await readIfPresent(file);
    const before = saved && (JSON.parse(saved.toString()) as Settings);
    await writeAtomically(file, JSON.stringify(await settingsFor(cluster, image, cloudPort, before)));
    if (await this.resume()) return;

    await this.stop();
    // systemd owns the one hierarchy of cgroup v2, and lends a part of it on request.
    const scoped = (await ownCgroups()).version === 2 && existsSync("/run/systemd/system");
    const keeper = [process.execPath, bundlePath("lab.mjs")];
    const [program = "", ...args] = scoped
      ? ["systemd-run", "--scope", "--quiet", "--collect", "-pDelegate=yes", "-pTasksMax=infinity", ...keeper, "scoped"]
      : keeper;
    const ready = async (): Promise<true | undefined> =>
      (existsSync(join(this.#folder, LAB_FILE.api)) && (await this.resume())) || undefined;
    const service = { program, args, cwd: this.#folder, env: { PATH: SYSTEM_PATH }, tidies: true, ready };
    await this.#services.start(SERVICE, service, options.signal);
  }

  /** Stops the machines and then the lab, and waits until its cgroups are gone. */
  async stop(): Promise<void> {
    await this.#services.stop(SERVICE);
    const cgroups = await recordedCgroups(this.#folder);
    if (cgroups) await removeCgroups(cgroups);
  }

  /** The next new machine has neither a runtime nor Kubernetes. */
  bootNextBare(): Promise<void> {
    return writeFile(join(this.#folder, LAB_FILE.bareRequest), "");
  }

  async console(id: string): Promise<string> {
    return (await readIfPresent(join(this.#folder, LAB_FILE.console(id))))?.toString() ?? "";
  }

  /** A file that the machine has written. */
  read(id: string, path: string): Promise<Buffer | undefined> {
    return readIfPresent(join(this.#folder, LAB_FILE.disk(id), "upper", path));
  }

  /** A machine's systemd. Nothing while the machine is off. */
  initOf(id: string): ProcessId | undefined {
    const folders = this.#cgroups ? childOf(this.#cgroups, id).folders : [];
    const listed = (): number | undefined => folders.map(firstProcessIn).find(Boolean);
    const pid = listed();
    const init = pid === undefined ? undefined : identify(pid);
    // Only if the cgroup still has that number was it the machine's process that was identified.
    return init?.started && listed() === pid ? init : undefined;
  }

  onRouter(): string[] {
    if (!this.#keeper) throw new KeelsonError("The sandbox's lab does not run", "Run `keelson up --sandbox`.");
    return entering(this.#keeper.router, "net");
  }

  onMachine(id: string): string[] | undefined {
    const init = this.initOf(id);
    return (
      init && [
        ...entering(init, "user", "mnt", "uts", "ipc", "net", "pid", "cgroup"),
        "env",
        "-i",
        `PATH=${SYSTEM_PATH}`,
      ]
    );
  }

  async peakMemory(): Promise<number | undefined> {
    return this.#cgroups && peakMemory(this.#cgroups);
  }
}
