import { join } from "node:path";
import type { RunOptions } from "../../../engine/events.js";
import { failure } from "../../../errors.js";
import { readIfPresent } from "../../../tools/files.js";
import type { Environment } from "../../../tools/folders.js";
import type { ProcessId } from "../../../tools/process-id.js";
import type { Services } from "../../services.js";
import { type Announcement, announcementOf } from "./announcement.js";
import { holdLabLock } from "./lock/lock.js";
import { SYSTEM_PATH } from "./requirements.js";
import { LAB_FILE, type LabService, READY_LINE } from "./settings.js";

export interface LabLaunch {
  /** The command that runs the lab's supervisor. */
  readonly command: readonly string[];
  readonly env?: Environment;
  /** Creates or updates the lab's directory. Called under the lab lock, even if the lab is already running. */
  prepare(): Promise<unknown>;
}

/** Starts, finds and stops one of a sandbox's labs from the host. */
export abstract class LabClient {
  protected readonly folder: string;
  /** Undefined until the lab has been started or resumed. */
  protected announcement: Announcement | undefined;
  readonly #services: Services;
  readonly #service: LabService;

  constructor(services: Services, sandboxFolder: string, service: LabService) {
    this.folder = join(sandboxFolder, service);
    this.#services = services;
    this.#service = service;
  }

  /** Attaches to a lab that an earlier command started. Returns false if none is running. */
  async resume(): Promise<boolean> {
    this.announcement = await announcementOf(this.#services, this.#service);
    return this.announcement !== undefined;
  }

  /** Stops the machines, and then the lab. */
  stop(): Promise<void> {
    return this.#services.stop(this.#service);
  }

  /** The process that holds the lab's namespaces. */
  protected get router(): ProcessId {
    if (this.announcement) return this.announcement.router;
    throw failure("not-up", `The sandbox's ${this.#service} service is not running`, "Run `keelson up --sandbox`.");
  }

  /** Takes the lab lock, and starts the lab unless it is already running. */
  protected async launch(cluster: string, { command, env, prepare }: LabLaunch, options: RunOptions): Promise<void> {
    await holdLabLock(this.#services, cluster, options);
    await prepare();
    if (await this.resume()) return;

    // Clean up after a lab that crashed.
    await this.stop();
    const [program = "", ...args] = command;
    const ready = async (): Promise<true | undefined> => ((await this.resume()) && (await this.isReady())) || undefined;
    const service = { program, args, cwd: this.folder, env: { PATH: SYSTEM_PATH, ...env }, tidies: true, ready };
    await this.#services.start(this.#service, service, options.signal);
  }

  /** Whether a lab that has announced itself accepts requests yet. */
  protected async isReady(): Promise<boolean> {
    return (await this.readText(LAB_FILE.log)).split("\n").includes(READY_LINE);
  }

  /** Reads a file in the lab's directory. A missing file reads as empty. */
  protected async readText(path: string): Promise<string> {
    return (await readIfPresent(join(this.folder, path)))?.toString() ?? "";
  }
}
