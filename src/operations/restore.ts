import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { compile } from "../checks/compile.js";
import type { Cluster } from "../cluster/model.js";
import { nodesOf } from "../cluster/talos/model.js";
import type { Project } from "../config/load.js";
import { identityOf } from "../engine/backup-store.js";
import type { Change, Plan } from "../engine/events.js";
import { askFirst } from "../engine/execute.js";
import { KeelsonError } from "../errors.js";
import { type BackupHeader, type Bytes, decryptFile, verify } from "../state/backup.js";
import { refuseLosses } from "../targets/aws/commit.js";
import { AwsSession } from "../targets/aws/context.js";
import { isMember } from "../targets/aws/infrastructure/data-loss.js";
import { clearKubeadm, clearTalos } from "../targets/aws/kubeadm/restore.js";
import { DEFAULT_TIMEOUT, prepare } from "../targets/aws/plan.js";
import { withAnySession } from "../targets/index.js";
import type { TalosSession } from "../targets/talos/context.js";
import { lacksRoot } from "../targets/talos/libvirt/plan.js";
import { upOnLibvirt } from "../targets/talos/up.js";
import { Instances } from "../tools/aws/instances.js";
import { shelfOf } from "./backup.js";
import { type UpOptions, type UpResult, upOnAws } from "./up.js";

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
    const result = await (session instanceof AwsSession
      ? restoreKubeadm(session, source, options)
      : restoreTalos(session, source, options));
    return {
      ...result,
      changed: true,
      changes: [replacement(source, false), ...result.changes],
      restored: { from: source.name, takenAt: source.header.takenAt },
    };
  });
}

/** `survives`: a machine still has etcd's data. Its silence proves nothing, as the fault may be on the way to it. */
function replacement({ name, header }: Source, survives: boolean): Change {
  const loses = `all that was written to the cluster since ${header.takenAt}`;
  return {
    address: "control-plane",
    action: "replace",
    attributes: [`from the backup ${name}`],
    ...(survives && { loses }),
  };
}

async function propose(
  { run, where }: AwsSession | TalosSession,
  changes: Change[],
  options: RestoreOptions,
): Promise<void> {
  const plan = { where, changed: true, changes, notes: ["Volumes are not in a backup."] };
  run.emit({ type: "plan", plan });
  if (!options.allowDataLoss) refuseLosses(plan);
  await askFirst(run, plan, options);
}

/** Whatever can be refused or declined comes before the old machines end. */
async function restoreKubeadm(session: AwsSession, source: Source, options: RestoreOptions): Promise<UpResult> {
  const { changes } = (await prepare(session, "restore", options)).plan;
  const others = changes.filter(({ address }) => !isMember(address) && !/^(release|manifest)\./.test(address));
  const machines = await new Instances(session.aws).of(session.written.name, session.owner);
  await propose(
    session,
    [
      replacement(
        source,
        machines.some(({ member }) => member),
      ),
      ...others,
    ],
    options,
  );
  const undo = await session.run.step("clear", "Give the old control plane up", () =>
    clearKubeadm(session, source, options.timeoutSeconds ?? DEFAULT_TIMEOUT),
  );
  return upOnAws(session, { ...options, confirm: undefined }).finally(undo);
}

/** The record holds the order to restore, and loses it again unless `up`'s plan is agreed to. */
async function restoreTalos(session: TalosSession, source: Source, options: RestoreOptions): Promise<UpResult> {
  const [before, cluster] = [session.record, session.asBuilt()];
  const found = await session.survey(cluster);
  const survives =
    !!before &&
    nodesOf(cluster).some((node) => node.group.role === "control-plane" && !lacksRoot(cluster, node, found));
  await propose(session, [replacement(source, survives)], { ...options, confirm: undefined });
  let agreed = false;
  const confirm = async (plan: Plan): Promise<boolean> => {
    agreed = (await options.confirm?.(plan)) ?? true;
    return agreed;
  };
  try {
    return await upOnLibvirt(session, { ...options, confirm }, await clearTalos(session, source));
  } finally {
    if (before && !agreed) await session.save(before);
  }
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
