import { randomUUID } from "node:crypto";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import type { Cluster, S3State } from "../cluster/model.js";
import { distributionOf } from "../cluster/resolve.js";
import type { Project } from "../config/load.js";
import { type Lock, parseLock } from "../config/lock.js";
import { Invalid } from "../config/problems.js";
import { KeelsonError } from "../errors.js";
import { refuseMissingSecrets } from "../kubernetes/addons/secrets.js";
import type { PassphraseNeed } from "../state/passphrase.js";
import { type ClusterRecord, decryptRecord, writeRecord } from "../state/record.js";
import { describeHolder, lockRun } from "../state/run-lock.js";
import { diskStore, STATE_FILE, type Store } from "../state/store.js";
import { explainAwsError } from "../tools/aws/client.js";
import type { Address, KubernetesApi } from "../tools/kubernetes.js";
import { awaitEnd, isRunning } from "../tools/process-id.js";
import { lastProcessIn } from "../tools/tofu.js";
import { Run } from "./run.js";
import { hasAws, prepareStateFolder, realWorld, type World, type WorldOptions } from "./world.js";

/** How long an OpenTofu whose Keelson was killed may take to save its state. */
const ORPHAN_GRACE = 120_000;

/** A world without AWS keeps the state on disk, wherever the file wants it. */
export async function storeOf(world: World, name: string, s3: S3State | undefined): Promise<Store> {
  if (!s3 || !hasAws(world)) return diskStore(join(world.folder, name));
  return (await import("../state/s3-store.js")).s3Store(s3, world.aws);
}

export interface Connection {
  readonly api: KubernetesApi;
  /** Where the cluster's own machines reach it. */
  readonly internal: Address;
}

export interface Parts<C extends Cluster, W extends World> {
  readonly project: Project;
  readonly written: C;
  readonly world: W;
  readonly run: Run;
  readonly store: Store;
}

export async function partsOf<C extends Cluster, W extends World>(
  project: Project,
  written: C,
  options: WorldOptions,
  suits: (world: World) => world is W,
): Promise<Parts<C, W>> {
  const world = options.world ?? realWorld(project, options);
  if (!suits(world))
    throw new KeelsonError(
      `This sandbox was not made for ${written.distribution}`,
      "Undo the edit, and take it down first.",
    );
  return { project, written, world, run: new Run(options), store: await storeOf(world, written.name, written.state) };
}

/** One operation on one cluster, with its state. */
export abstract class Session<C extends Cluster = Cluster, W extends World = World> {
  readonly project: Project;
  /** The cluster of the file and its lock file. */
  readonly written: C;
  readonly world: W;
  readonly run: Run;
  readonly store: Store;
  /** Where outside programs run. */
  readonly workFolder: string;
  /** Absent until the first `up` applies something. */
  record: ClusterRecord | undefined;
  passphrase = "";
  readonly #newOwner = randomUUID();
  #release: (() => Promise<void>) | undefined;

  protected constructor({ project, written, world, run, store }: Parts<C, W>) {
    this.project = project;
    this.written = written;
    this.world = world;
    this.run = run;
    this.store = store;
    this.workFolder = join(world.folder, written.name, "work");
  }

  /** The API as its administrator. Nothing until the control plane has come that far. */
  abstract connection(): Promise<Connection | undefined>;

  /** Runs `work`, and releases the run lock whatever becomes of it. */
  protected async during<T>(work: (session: this) => Promise<T>): Promise<T> {
    try {
      return await work(this);
    } catch (error) {
      throw explainAwsError(error);
    } finally {
      await this.#release?.().catch(() => this.run.notify("The run lock could not be released."));
    }
  }

  get owner(): string {
    return this.record?.owner ?? this.#newOwner;
  }

  /** The pins of the last `up`. */
  get pins(): Lock | undefined {
    const lock = this.record && parseLock(this.record.lock);
    if (lock instanceof Invalid) throw new KeelsonError(`The state's lock cannot be used. ${lock.message}`, lock.hint);
    return lock;
  }

  async lock(command: string): Promise<void> {
    if (this.#release) return;
    await prepareStateFolder(this.world.folder);
    this.#release = await lockRun(this.store, command, async (dead) => {
      this.run.notify(`Taking over the lock of ${describeHolder(dead)}. That process is gone.`);
      await this.awaitOrphan();
    });
  }

  async awaitOrphan(): Promise<void> {
    const orphan = await lastProcessIn(this.workFolder);
    if (!orphan || !isRunning(orphan)) return;
    this.run.emit({ type: "waiting", message: `OpenTofu (process ${orphan.pid}) is still saving its state` });
    if (await awaitEnd(orphan, ORPHAN_GRACE, this.run.signal)) return;
    throw new KeelsonError(`OpenTofu (process ${orphan.pid}) is still running`, "Run this again once it has ended.");
  }

  /** Reads the record. `ifNew` says what a passphrase is needed for when there is none, if for anything. */
  async open(ifNew?: Exclude<PassphraseNeed["purpose"], "open">): Promise<void> {
    const { store, world, run } = this;
    const encrypted = await store.read(STATE_FILE.record);
    if (!encrypted && (await store.read(STATE_FILE.tofu))?.length) {
      const message = `The state in ${store.location} has lost its ${STATE_FILE.record}`;
      throw new KeelsonError(message, "Restore that file from a backup. Keelson does not make it again.");
    }
    const purpose = encrypted ? "open" : ifNew;
    if (!purpose) return;
    const shared = this.written.state !== undefined;
    this.passphrase = await world.passphrase({ shared, purpose, notify: (message) => run.notify(message) });
    this.record = encrypted && (await decryptRecord(encrypted, this.passphrase, store.location));
    const { distribution } = this.written;
    const built = this.pins ? distributionOf(this.pins) : distribution;
    if (built === distribution) return;
    throw new KeelsonError(
      `kubernetes.distribution cannot change from ${built} to ${distribution} while the cluster is up`,
      `Write ${built} again, and run \`keelson down\` first to start over.`,
    );
  }

  /** Takes the run lock and reads the record, for `plan` or `up`. */
  async openToChange(command: "plan" | "up"): Promise<void> {
    if (command === "up") refuseMissingSecrets(this.world, this.written.releases);
    await this.lock(command);
    await this.open(command === "up" ? "create" : "trial");
    if (this.record?.removing)
      throw new KeelsonError("The cluster is half removed", "Run `keelson down` to finish that.");
  }

  async save(record: ClusterRecord): Promise<void> {
    if (JSON.stringify(record) !== JSON.stringify(this.record))
      await writeRecord(this.store, record, this.passphrase, this.world.keyDerivation);
    this.record = record;
  }

  /** The record goes last: OpenTofu's state without it would be an error. */
  async forget(): Promise<void> {
    await rm(this.workFolder, { recursive: true, force: true });
    for (const name of [STATE_FILE.tofuBackup, STATE_FILE.tofu, STATE_FILE.record]) await this.store.remove(name);
  }
}
