import { createReadStream, existsSync } from "node:fs";
import { mkdir, readdir, rm, stat } from "node:fs/promises";
import { join } from "node:path";
import { type Backup, type BackupStore, identityOf } from "../../engine/backup-store.js";
import { BACKUP_FORMAT, type Bytes, decryptFile, encrypt, snapshotIn, verify, writeBytes } from "../../state/backup.js";
import type { TalosContext } from "./context.js";

const FILE_NAME = /^(\d{4}-\d\d-\d\dT\d\d)-(\d\d)-(\d\d\.\d{3}Z)\.age$/;

/** talosctl reads and writes a snapshot only by its path, so the snapshot lies in a private directory for a moment. */
async function withSnapshotFile<T>({ session }: TalosContext, work: (path: string) => Promise<T>): Promise<T> {
  const folder = join(session.workFolder, "snapshot");
  await mkdir(folder, { recursive: true, mode: 0o700 });
  try {
    return await work(join(folder, "etcd.db"));
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/** Gives `work` the path of the snapshot in a backup file. */
export function withSnapshotOf<T>(context: TalosContext, file: string, work: (path: string) => Promise<T>): Promise<T> {
  return withSnapshotFile(context, async (path) => {
    await writeBytes(path, snapshotIn(decryptFile(file, context.session.passphrase)));
    return work(path);
  });
}

export const verifyFile = ({ session }: TalosContext, file: string): Promise<unknown> =>
  verify(decryptFile(file, session.passphrase), file);

/** Where a restore keeps its backup from the wipe until the bootstrap, when that backup is the only copy of the data. */
export const restoreCopyOf = ({ session }: TalosContext): string => join(session.workFolder, "restore.age");

/** Makes that copy from a backup that is still whole, and gives its path. */
export async function copyForRestore(context: TalosContext, file: string): Promise<string> {
  const copy = restoreCopyOf(context);
  await verifyFile(context, file);
  await writeBytes(copy, createReadStream(file));
  return copy;
}

/** Talos' backups are files beside the state, encrypted with its passphrase. */
export class DirectoryBackups implements BackupStore {
  readonly location: string;
  readonly #context: TalosContext;

  constructor(context: TalosContext) {
    this.#context = context;
    this.location = join(context.session.world.folder, context.session.desired.name, "backups");
  }

  pathOf(id: string): string {
    return join(this.location, `${id}.age`);
  }

  async exists(): Promise<boolean> {
    return existsSync(this.location);
  }

  async list(): Promise<Backup[]> {
    const names = existsSync(this.location) ? await readdir(this.location) : [];
    const newestFirst = names
      .filter((name) => FILE_NAME.test(name))
      .sort()
      .reverse();
    return Promise.all(
      newestFirst.map(async (name) => {
        const id = name.slice(0, -".age".length);
        return { id, takenAt: name.replace(FILE_NAME, "$1:$2:$3"), bytes: (await stat(this.pathOf(id))).size };
      }),
    );
  }

  async take(): Promise<string> {
    const context = this.#context;
    const { session, talos } = context;
    // A restore that has not wiped etcd yet leaves data that is worth saving.
    if (talos.bootstrap !== "done" && !talos.unwiped) throw session.notBootstrapped();
    const { address } = await context.until("etcd", () => context.findEtcd());
    const takenAt = new Date().toISOString();
    const header = {
      format: BACKUP_FORMAT,
      ...identityOf(context.deployed()),
      kubernetes: talos.kubernetes ?? String(context.pins?.kubernetes),
      takenAt,
      keys: { secrets: talos.secrets },
      certificates: { mesh: session.record?.mesh, hubbleCa: session.record?.hubbleCa },
    };
    const id = takenAt.replaceAll(":", "-");
    await withSnapshotFile(context, async (path) => {
      await (await context.nodes()).snapshot(address, path);
      async function* content(): Bytes {
        yield Buffer.from(`${JSON.stringify(header)}\n`);
        yield* createReadStream(path);
      }
      const { passphrase, world } = session;
      await writeBytes(this.pathOf(id), encrypt(content(), { passphrase }, world.keyDerivation));
    });
    return id;
  }

  open(id: string): Bytes {
    return decryptFile(this.pathOf(id), this.#context.session.passphrase);
  }

  destroy(): Promise<void> {
    return rm(this.location, { recursive: true, force: true });
  }
}
