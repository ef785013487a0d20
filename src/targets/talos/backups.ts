import { createReadStream } from "node:fs";
import { mkdir, readdir, rm, stat } from "node:fs/promises";
import { join } from "node:path";
import { type Backup, identityOf, type Shelf } from "../../engine/backup-store.js";
import { BACKUP_FORMAT, type Bytes, decryptFile, encrypt, snapshotIn, writeBytes } from "../../state/backup.js";
import type { TalosSession } from "./context.js";

const NAME = /^(\d{4}-\d\d-\d\dT\d\d)-(\d\d)-(\d\d\.\d{3}Z)\.age$/;

/** talosctl takes a snapshot only by its path, so for a moment it lies in a private folder. */
async function withSnapshotFile<T>({ workFolder }: TalosSession, work: (path: string) => Promise<T>): Promise<T> {
  const folder = join(workFolder, "snapshot");
  await mkdir(folder, { recursive: true, mode: 0o700 });
  try {
    return await work(join(folder, "etcd.db"));
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/** Bootstraps etcd from the backup in a file. */
export function recoverEtcd(session: TalosSession, address: string, file: string): Promise<void> {
  return withSnapshotFile(session, async (path) => {
    await writeBytes(path, snapshotIn(decryptFile(file, session.passphrase)));
    await (await session.nodes()).bootstrap(address, path);
  });
}

/** Talos' backups are files beside the state, under its passphrase. */
export class FolderShelf implements Shelf {
  readonly location: string;
  readonly #session: TalosSession;

  constructor(session: TalosSession) {
    this.#session = session;
    this.location = join(session.world.folder, session.written.name, "backups");
  }

  pathOf(id: string): string {
    return join(this.location, `${id}.age`);
  }

  async list(): Promise<Backup[]> {
    const names = (await readdir(this.location).catch(() => [])).filter((name) => NAME.test(name));
    const backups = names
      .sort()
      .reverse()
      .map(async (name) => {
        const id = name.slice(0, -".age".length);
        return { id, takenAt: name.replace(NAME, "$1:$2:$3"), bytes: (await stat(this.pathOf(id))).size };
      });
    return Promise.all(backups);
  }

  async take(seconds: number): Promise<string> {
    const session = this.#session;
    const { address } = await session.until("etcd", seconds, () => session.findEtcd());
    const takenAt = new Date().toISOString();
    const { secrets, kubernetes } = session.talos;
    const header = { format: BACKUP_FORMAT, ...identityOf(session.asBuilt()), kubernetes, takenAt, keys: { secrets } };
    const id = takenAt.replaceAll(":", "-");
    await withSnapshotFile(session, async (path) => {
      await (await session.nodes()).snapshot(address, path);
      async function* content(): Bytes {
        yield Buffer.from(`${JSON.stringify(header)}\n`);
        yield* createReadStream(path);
      }
      await writeBytes(
        this.pathOf(id),
        encrypt(content(), { passphrase: session.passphrase }, session.world.keyDerivation),
      );
    });
    return id;
  }

  open(id: string): Bytes {
    return decryptFile(this.pathOf(id), this.#session.passphrase);
  }

  destroy(): Promise<void> {
    return rm(this.location, { recursive: true, force: true });
  }
}
