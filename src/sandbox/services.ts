import { mkdir, readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { failure, hasCode } from "../errors.js";
import { readIfPresent, writeAtomically } from "../tools/files.js";
import type { Environment } from "../tools/folders.js";
import { launch } from "../tools/launch.js";
import { poll } from "../tools/poll.js";
import { isRunning, kill, type ProcessId, signalProcess, waitForExit } from "../tools/process-id.js";

const START_TIMEOUT_MS = 120_000;
const STOP_TIMEOUT_MS = 180_000;

export interface Service<T> {
  readonly program: string;
  readonly args: readonly string[];
  readonly cwd: string;
  readonly env?: Environment;
  /** Whether the service cleans up after itself on SIGTERM. */
  readonly tidies?: boolean;
  /** Returns a value once the service is ready, and `undefined` until then. */
  ready(log: string): Promise<T | undefined> | T | undefined;
}

type Started = ProcessId & Pick<Service<unknown>, "tidies">;

/** A sandbox's background processes. Their ids are kept on disk, so that a later command can stop them. */
export class Services {
  readonly sandboxFolder: string;
  /** Holds each service's id and log. */
  readonly folder: string;
  /** Whether the services outlive this process. */
  readonly persistent: boolean;
  /** The whole environment that a service inherits. It has none of the user's credentials, proxies or settings. */
  readonly env: Environment;

  constructor(sandboxFolder: string, persistent: boolean) {
    this.sandboxFolder = sandboxFolder;
    this.folder = join(sandboxFolder, "services");
    this.persistent = persistent;
    this.env = { PATH: "/usr/bin:/bin", HOME: sandboxFolder, AWS_EC2_METADATA_DISABLED: "true" };
  }

  async start<T>(name: string, service: Service<T>, signal: AbortSignal | undefined): Promise<T> {
    await mkdir(this.folder, { recursive: true });
    const log = this.#logOf(name);
    const { id } = launch(service.program, service.args, {
      cwd: service.cwd,
      env: { ...this.env, ...service.env },
      log,
      orphanSignal: this.persistent ? undefined : service.tidies ? "TERM" : "KILL",
    });
    await writeAtomically(join(this.folder, `${name}.json`), JSON.stringify({ ...id, tidies: service.tidies }));
    const outcome = await poll(async () => (isRunning(id) ? service.ready(await this.log(name)) : null), {
      milliseconds: START_TIMEOUT_MS,
      interval: 25,
      signal,
    });
    if (outcome !== undefined && outcome !== null) return outcome;
    await this.stop(name);
    const lines = (await this.log(name)).trim().split("\n").slice(-15).join("\n");
    throw failure(
      "sandbox-failed",
      `The sandbox's ${name} did not start:\n${lines}`,
      "Run `keelson doctor` to see which program was started.",
    );
  }

  log(name: string): Promise<string> {
    return readFile(this.#logOf(name), "utf8");
  }

  async isRunning(name: string): Promise<boolean> {
    const id = await this.idOf(name);
    return id !== undefined && isRunning(id);
  }

  /** A service that cleans up after itself gets SIGTERM, and is killed only if it does not exit in time. */
  async stop(name: string): Promise<void> {
    const id = await this.idOf(name);
    if (id?.tidies) signalProcess(id, "SIGTERM");
    if (id && !(id.tidies && (await waitForExit(id, STOP_TIMEOUT_MS)))) await kill(id);
  }

  async stopAll(): Promise<void> {
    const files = await readdir(this.folder).catch((error: unknown) => {
      if (hasCode(error, "ENOENT")) return [];
      throw error;
    });
    await Promise.all(
      files.filter((file) => file.endsWith(".json")).map((file) => this.stop(file.slice(0, -".json".length))),
    );
  }

  #logOf(name: string): string {
    return join(this.folder, `${name}.log`);
  }

  async idOf(name: string): Promise<Started | undefined> {
    const saved = await readIfPresent(join(this.folder, `${name}.json`));
    return saved && (JSON.parse(saved.toString()) as Started);
  }
}
