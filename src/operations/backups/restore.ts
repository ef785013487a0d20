import { existsSync } from "node:fs";
import { resolve } from "node:path";
import type { Cluster } from "../../cluster/model.js";
import { KeelsonError } from "../../errors.js";
import type { Project } from "../../spec/load.js";
import { type BackupHeader, type Bytes, decryptFile, verify } from "../../state/backup.js";
import { withAnySession } from "../any-session.js";
import { AwsSession } from "../aws-session.js";
import { compile } from "../compile.js";
import { askFirst } from "../confirm.js";
import type { Plan } from "../events.js";
import { refuseLosses } from "../steps/commit.js";
import { DEFAULT_TIMEOUT } from "../steps/prepare.js";
import type { TalosSession } from "../talos/session.js";
import { upOnLibvirt } from "../talos/up.js";
import { type UpOptions, type UpResult, upOnAws } from "../up.js";
import { shelfOf } from "./backup.js";
import { clearKubeadm, clearTalos } from "./clear.js";
import { identityOf } from "./shelf.js";

export interface RestoreOptions extends UpOptions {
  /** The id of a backup, or a file that `backup` has written. Default: the newest. */
  readonly from?: string;
}

export interface RestoreResult extends UpResult {
  readonly restored: { readonly from: string; readonly takenAt: string };
}

/** A backup that has been read to its end. */
export interface Source {
  /** Its id, or else its file. */
  readonly name: string;
  readonly isFile: boolean;
  readonly header: BackupHeader;
  open(): Bytes;
}

/**
 * Gives the control plane up, and then runs `up`, whose new one starts from the backup. Once it has come that far, any
 * `up` finishes it.
 */
export function restore(project: Project, options: RestoreOptions = {}): Promise<RestoreResult> {
  compile(project);
  return withAnySession(project, options, async (session) => {
    const { run } = session;
    const source = await run.step("backup", "Read the backup", async (remarks) => {
      await session.openToChange("up");
      const found = await findSource(session, options.from);
      refuseMisfit(found, session.asBuilt());
      remarks.detail = `taken at ${found.header.takenAt}`;
      return found;
    });
    const { name, header } = source;
    const lives = await (await session.connection())?.api.probe().then(
      () => true,
      () => false,
    );
    const loses = `all that was written to the cluster since ${header.takenAt}`;
    const plan: Plan = {
      where: session.where,
      changed: true,
      changes: [
        {
          address: "control-plane",
          action: "replace",
          attributes: [`from the backup ${name}`],
          ...(lives && { loses }),
        },
      ],
      notes: ["Volumes are not in a backup. The plan of `up` follows."],
    };
    run.emit({ type: "plan", plan });
    if (!options.allowDataLoss) refuseLosses(plan);
    await askFirst(run, plan, options);

    const seconds = options.timeoutSeconds ?? DEFAULT_TIMEOUT;
    const clear = <T>(work: () => Promise<T>): Promise<T> => run.step("clear", "Give the old control plane up", work);
    const result =
      session instanceof AwsSession
        ? await clear(() => clearKubeadm(session, source, seconds)).then((undo) =>
            upOnAws(session, options).finally(undo),
          )
        : await upOnLibvirt(session, options, await clear(() => clearTalos(session, source)));
    return {
      ...result,
      changed: true,
      changes: [...plan.changes, ...result.changes],
      restored: { from: name, takenAt: header.takenAt },
    };
  });
}

async function findSource(session: AwsSession | TalosSession, from: string | undefined): Promise<Source> {
  const shelf = shelfOf(session);
  const id = (await shelf.list()).find((one) => from === undefined || one.id === from)?.id;
  if (id === undefined && (from === undefined || !existsSync(from))) {
    const message =
      from === undefined
        ? `${shelf.location} has no backup`
        : `${from} is neither a file nor a backup in ${shelf.location}`;
    throw new KeelsonError(message, "`keelson backup --list` shows the backups, and --from also takes a file.");
  }
  const name = id ?? resolve(from ?? "");
  const open = (): Bytes => (id === undefined ? decryptFile(name, session.passphrase) : shelf.open(id));
  return { name, isFile: id === undefined, header: await verify(open(), name), open };
}

function refuseMisfit({ name, header }: Source, cluster: Cluster): void {
  const own = identityOf(cluster);
  const pairs = [
    ["name", header.name, own.name],
    ["kubernetes.distribution", header.distribution, own.distribution],
    ...Object.entries(own.network).map(([range, value]) => [`network.${range}`, header.network[range], value]),
  ];
  const minors = cluster.version.minor - header.kubernetes.minor;
  if (minors < 0 || minors > 1) pairs.push(["kubernetes.version", String(header.kubernetes), String(cluster.version)]);
  const [key, was, now] = pairs.find(([, was, now]) => was !== now) ?? [];
  if (key)
    throw new KeelsonError(
      `The backup ${name} has ${key} ${was}, and the file has ${now}. Nothing was changed.`,
      `Write ${was}.`,
    );
}
