import { randomUUID } from "node:crypto";
import { join } from "node:path";
import type { Cluster, S3State } from "../cluster/model.js";
import { distributionOf, resolve } from "../cluster/resolve.js";
import { KeelsonError } from "../errors.js";
import type { Project } from "../spec/load.js";
import { type Lock, parseLock } from "../spec/lock.js";
import { Invalid } from "../spec/problems.js";
import type { PassphraseNeed } from "../state/passphrase.js";
import { type ClusterRecord, decryptRecord, writeRecord } from "../state/record.js";
import { describeHolder, lockRun } from "../state/run-lock.js";
import { diskStore, STATE_FILE, type Store } from "../state/store.js";
import { Bucket } from "../tools/aws/bucket.js";
import { type AwsAccess, explainAwsError } from "../tools/aws/client.js";
import { accountOf } from "../tools/aws/identity.js";
import { awaitEnd, isRunning } from "../tools/process-id.js";
import { lastProcessIn } from "../tools/tofu.js";
import { Run } from "./run.js";
import { prepareStateFolder, realWorld, type World, type WorldOptions } from "./world.js";

/** How long an OpenTofu whose Keelson was killed may take to save its state. */
const ORPHAN_GRACE = 120_000;

export async function storeOf(world: World, name: string, s3: S3State | undefined): Promise<Store> {
  return s3 ? (await import("../state/s3-store.js")).s3Store(s3, world.aws) : diskStore(join(world.folder, name));
}

/** One operation on one cluster, with its state. */
export class Session {
  readonly project: Project;
  readonly world: World;
  readonly run: Run;
  readonly store: Store;
  /** Where OpenTofu runs. */
  readonly workFolder: string;
  /** Absent until the first `up` applies something. */
  record: ClusterRecord | undefined;
  passphrase = "";
  /** That of the credentials. */
  account = "";
  readonly #newOwner = randomUUID();
  readonly #written: Cluster;
  #release: (() => Promise<void>) | undefined;

  private constructor(project: Project, cluster: Cluster, world: World, run: Run, store: Store) {
    this.project = project;
    this.#written = cluster;
    this.world = world;
    this.run = run;
    this.store = store;
    this.workFolder = join(world.folder, cluster.name, "work");
  }

  /** Runs `work`, and releases the run lock whatever becomes of it. */
  static async with<T>(
    project: Project,
    cluster: Cluster,
    options: WorldOptions,
    work: (session: Session) => Promise<T>,
  ): Promise<T> {
    const world = options.world ?? realWorld(project, options);
    const store = await storeOf(world, cluster.name, cluster.state);
    const session = new Session(project, cluster, world, new Run(options), store);
    try {
      return await work(session);
    } catch (error) {
      throw explainAwsError(error);
    } finally {
      await session.#release?.().catch(() => session.run.notify("The run lock could not be released."));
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

  /** The file's cluster, with the addresses that the last `up` gave it. */
  asBuilt(): Cluster {
    const { content, attachments } = this.project;
    return content && this.pins ? resolve(content.spec, attachments, this.pins) : this.#written;
  }

  get bucket(): Bucket {
    return new Bucket(this.aws, this.#written.names, this.account);
  }

  get where(): string {
    return [this.account && `account ${this.account}`, this.aws.region].filter(Boolean).join(", ");
  }
  get aws(): AwsAccess {
    return { ...this.world.aws, region: this.#written.aws.region };
  }

  async lock(command: string): Promise<void> {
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
    const shared = this.#written.state !== undefined;
    this.passphrase = await world.passphrase({ shared, purpose, notify: (message) => run.notify(message) });
    this.record = encrypted && (await decryptRecord(encrypted, this.passphrase, store.location));
    this.account = await accountOf(this.aws);
    this.#refuseOtherPlace();
  }

  /** Elsewhere the cluster would seem to be gone, and `down` would discard its state, or hit a namesake. */
  #refuseOtherPlace(): void {
    const { name, aws, distribution } = this.#written;
    if (this.record && this.record.account !== this.account) {
      const message = `${name} is in the account ${this.record.account}, and these credentials are for ${this.account}`;
      throw new KeelsonError(message, "Choose that account's credentials, with AWS_PROFILE for one.");
    }
    const built = this.pins && distributionOf(this.pins);
    if (built && built !== distribution) {
      const hint = `Write ${built} again, and run \`keelson down\` first to start over.`;
      throw new KeelsonError(
        `kubernetes.distribution cannot change from ${built} to ${distribution} while the cluster is up`,
        hint,
      );
    }
    const region = this.pins?.region ?? aws.region;
    if (region !== aws.region) {
      const hint = `Write ${region} again. A second cluster needs another name, or another folder.`;
      throw new KeelsonError(`${name} is up in ${region}, and the file says ${aws.region}`, hint);
    }
  }

  async save(record: ClusterRecord): Promise<void> {
    if (JSON.stringify(record) !== JSON.stringify(this.record)) await writeRecord(this.store, record, this.passphrase);
    this.record = record;
  }
}
