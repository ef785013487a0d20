/** What pinning is on every distribution. */
import { basename } from "node:path";
import { chartPins } from "../cluster/addons/pins.js";
import type { Release } from "../cluster/addons/release.js";
import { resolveState } from "../cluster/common.js";
import type { Cluster } from "../cluster/model.js";
import { RANGES } from "../cluster/network.js";
import { readLock } from "../config/load.js";
import { formatLock, type Lock } from "../config/lock.js";
import { Invalid } from "../config/problems.js";
import type { Version } from "../config/version.js";
import { KeelsonError } from "../errors.js";
import { type ObtainedCharts, obtainCharts } from "../kubernetes/addons/obtain.js";
import { STATE_FILE } from "../state/store.js";
import { readIfPresent, writeAtomically } from "../tools/files.js";
import { type Session, storeOf } from "./session.js";

/** Fetches the charts, and gives their pins. */
export async function pinCharts(
  session: Session,
  releases: readonly Release[],
  update: boolean,
): Promise<{ charts: ObtainedCharts; pins: Lock["charts"] }> {
  const charts = await obtainCharts(session, update ? releases.map(withoutDigest) : releases);
  const digests = new Map(
    [...charts.found].map(([name, { digest, isArchive }]) => [name, isArchive ? digest : undefined]),
  );
  return { charts, pins: chartPins(releases, digests) };
}

/** The text of the next lock file. Its serial grows only when something else changes. */
export function nextLock(held: Lock | undefined, pins: Lock): string {
  const same = held && formatLock({ ...pins, serial: held.serial });
  return held && same === formatLock(held) ? same : formatLock({ ...pins, serial: (held?.serial ?? 0) + 1 });
}

export async function writeLock({ world: { lockFile } }: Session, lock: string): Promise<void> {
  if ((await readIfPresent(lockFile))?.toString() !== lock) await writeAtomically(lockFile, lock, 0o644);
}

function withoutDigest(release: Release): Release {
  return release.chart.kind === "remote" ? { ...release, chart: { ...release.chart, digest: undefined } } : release;
}

/** The lock file, unless the state has a newer one. A missing file is made again from the state's copy. */
export async function chooseLock(session: Session): Promise<Lock | undefined> {
  const { world, project, pins } = session;
  const filed = readLock(world.lockFile);
  const name = basename(world.lockFile);
  if (filed instanceof Invalid) throw new KeelsonError(`${name} cannot be used. ${filed.message}`, filed.hint);
  if (!filed) return pins ?? project.lock;
  await refuseRenaming(session, filed);
  if (!pins || filed.name !== pins.name) return pins ?? filed;
  // `up` writes the file before the state, so a kill in between leaves the file ahead.
  if (filed.serial > pins.serial || formatLock(filed) === formatLock(pins)) return filed;
  throw new KeelsonError(
    filed.serial < pins.serial
      ? `${name} is stale: it has serial ${filed.serial}, and the last \`up\` used ${pins.serial}`
      : `${name} differs from the one that the last \`up\` used`,
    `Pull the latest cluster file and lock file. Or delete ${name}, and \`keelson up\` writes it again from the state.`,
  );
}

async function refuseRenaming({ project, world }: Session, filed: Lock): Promise<void> {
  const spec = project.content?.spec;
  if (!spec || filed.name === spec.name) return;
  const state = resolveState({ ...spec, name: filed.name });
  if (!(await (await storeOf(world, filed.name, state)).read(STATE_FILE.record))) return;
  throw new KeelsonError(
    `The cluster ${filed.name} is up, and a cluster cannot be renamed`,
    `Write \`name: ${filed.name}\` again. For a second cluster, copy the file without its lock file.`,
  );
}

export type Fixed = readonly [key: string, was: unknown, now: unknown];

/** Refuses a change of the ranges, or of `others`. */
export function refuseImpossibleChanges(cluster: Cluster, pins: Lock, others: readonly Fixed[]): void {
  const ranges = RANGES.map((range): Fixed => [`network.${range}`, pins.network[range], cluster.network[range]]);
  const [key, was = "none", now = "none"] =
    [...ranges, ...others].find(([, was, now]) => String(was) !== String(now)) ?? [];
  if (!key) return;
  const hint = `Write ${was} again, or run \`keelson down\` first to start over.`;
  throw new KeelsonError(`${key} cannot change from ${was} to ${now} while the cluster is up`, hint);
}

/** An upgrade goes forward, and by one minor at most. */
export function refuseVersionJump(key: string, was: Version, now: Version): void {
  const step = now.major - was.major || now.minor - was.minor;
  if (step < 0 || (step === 0 && (now.patch ?? 0) < (was.patch ?? 0))) {
    const hint = `Write ${was} again. What a newer version has stored, an older one may not read.`;
    throw new KeelsonError(`${key} cannot go back from ${was} to ${now}`, hint);
  }
  if (step > 1 || now.major !== was.major) {
    const hint = `Write ${was.major}.${was.minor + 1} and run \`keelson up\`, and so on.`;
    throw new KeelsonError(`${key} cannot skip a minor, from ${was} to ${now}`, hint);
  }
}
