import { existsSync } from "node:fs";
import { resolve } from "node:path";
import type { Project } from "../config/load.js";
import type { Backup, Shelf } from "../engine/backup-store.js";
import type { WorldOptions } from "../engine/world.js";
import { KeelsonError } from "../errors.js";
import { encrypt, verify, writeBytes } from "../state/backup.js";
import { notUp } from "../targets/aws/connect.js";
import type { AwsSession } from "../targets/aws/context.js";
import { BucketShelf } from "../targets/aws/kubeadm/backups.js";
import { DEFAULT_TIMEOUT } from "../targets/aws/plan.js";
import { withAnySession } from "../targets/index.js";
import { FolderShelf } from "../targets/talos/backups.js";
import { TalosSession } from "../targets/talos/context.js";

export interface BackupOptions extends WorldOptions {
  /** Also writes it to this file, which then needs only the passphrase. It never overwrites. */
  readonly out?: string;
  readonly timeoutSeconds?: number;
}

export interface BackupResult extends Backup {
  readonly location: string;
  readonly out?: string;
}

export function shelfOf(session: AwsSession | TalosSession): Shelf {
  if (session instanceof TalosSession) return new FolderShelf(session);
  if (session.written.eks)
    throw new KeelsonError(
      "AWS runs EKS's etcd, and gives no snapshot of it",
      "Back the objects up with a tool such as Velero.",
    );
  return new BucketShelf(session);
}

/** Takes an encrypted snapshot of etcd, with the keys that a restore needs, and reads it back. */
export function backup(project: Project, options: BackupOptions = {}): Promise<BackupResult> {
  const out = options.out === undefined ? undefined : resolve(options.out);
  return withAnySession(project, options, async (session) => {
    const { run } = session;
    if (out && existsSync(out)) throw new KeelsonError(`${out} exists`, "Name another file.");
    await session.lock("backup");
    await session.open();
    const shelf = shelfOf(session);
    if (!session.record?.founded) throw notUp(session);
    const id = await run.step("snapshot", "Take a snapshot", () =>
      shelf.take(options.timeoutSeconds ?? DEFAULT_TIMEOUT),
    );
    const taken = (await shelf.list()).find((one) => one.id === id);
    if (!taken)
      throw new KeelsonError(
        `${shelf.location} does not list the new backup`,
        "Run `keelson up`, which turns its versioning on.",
      );
    await run.step("verify", "Read it back", async () => {
      await verify(shelf.open(id), id);
      if (out)
        await writeBytes(out, encrypt(shelf.open(id), { passphrase: session.passphrase }, session.world.keyDerivation));
    });
    return { ...taken, location: shelf.location, out };
  });
}

/** The newest first. The cluster need not be up. */
export function listBackups(
  project: Project,
  options: WorldOptions = {},
): Promise<{ location: string; backups: Backup[] }> {
  return withAnySession(project, options, async (session) => {
    await session.open("trial");
    const shelf = shelfOf(session);
    return { location: shelf.location, backups: await shelf.list() };
  });
}
