import { basename } from "node:path";
import { chartPins } from "../../cluster/addons/pins.js";
import type { Release } from "../../cluster/addons/release.js";
import type { Cluster } from "../../cluster/model.js";
import { RANGES } from "../../cluster/network.js";
import { BOOT_REVISION, pinsOf, resolve } from "../../cluster/resolve.js";
import { KeelsonError } from "../../errors.js";
import { readLock } from "../../spec/load.js";
import { formatLock, type Lock } from "../../spec/lock.js";
import { Invalid } from "../../spec/problems.js";
import type { Version } from "../../spec/version.js";
import { STATE_FILE } from "../../state/store.js";
import { type ObtainedCharts, obtainCharts } from "../addons/obtain.js";
import { compile } from "../compile.js";
import { type Session, storeOf } from "../session.js";
import { pinLookups } from "./pin-lookups.js";
import { isFounded } from "./weigh-plan.js";

export interface Pinned {
  readonly cluster: Cluster;
  /** The lock file that `up` would write. */
  readonly lock: string;
  readonly notes: readonly string[];
  readonly charts: ObtainedCharts;
}

/** Settles which pins hold, fetches the charts, and pins the images and charts that are not. `update` pins all anew. */
export async function pin(session: Session, update: boolean): Promise<Pinned> {
  const { project } = session;
  const held = await chooseLock(session);
  const { spec, cluster: unpinned } = compile({ ...project, lock: held });
  if (session.pins) refuseImpossibleChanges(unpinned, session.pins, await isFounded(session, unpinned));

  const before = pinsOf(unpinned, held?.serial ?? 0);
  const { pins, notes } = await pinLookups(session, unpinned, update);
  const bootRevision = update ? BOOT_REVISION : before.bootRevision;
  const unfetched = resolve(spec, project.attachments, { ...before, ...pins, bootRevision }, update);
  const releases = update ? unfetched.releases.map(withoutDigest) : unfetched.releases;
  const charts = await obtainCharts(session, releases);
  const digests = new Map(
    [...charts.found].map(([name, { digest, isArchive }]) => [name, isArchive ? digest : undefined]),
  );
  const cluster = resolve(spec, project.attachments, {
    ...pinsOf(unfetched, 0),
    ...pins,
    charts: chartPins(unfetched.releases, digests),
  });
  const same = formatLock(pinsOf(cluster, before.serial));
  const lock = held && same === formatLock(held) ? same : formatLock(pinsOf(cluster, before.serial + 1));
  return { cluster, lock, notes, charts };
}

function withoutDigest(release: Release): Release {
  return release.chart.kind === "remote" ? { ...release, chart: { ...release.chart, digest: undefined } } : release;
}

/** The lock file, unless the state has a newer one. A missing file is made again from the state's copy. */
async function chooseLock(session: Session): Promise<Lock | undefined> {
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
  const { state } = resolve({ ...spec, name: filed.name }, project.attachments);
  if (!(await (await storeOf(world, filed.name, state)).read(STATE_FILE.record))) return;
  throw new KeelsonError(
    `The cluster ${filed.name} is up, and a cluster cannot be renamed`,
    `Write \`name: ${filed.name}\` again. For a second cluster, copy the file without its lock file.`,
  );
}

function refuseImpossibleChanges(cluster: Cluster, pins: Lock, founded: boolean): void {
  const versionOf = (version: Version): unknown => (cluster.eks ? version.series : version);
  const fixed: [string, unknown, unknown][] = [
    ...RANGES.map((range): [string, unknown, unknown] => [
      `network.${range}`,
      pins.network[range],
      cluster.network[range],
    ]),
    // The kubeadm that joins must be the one that made the cluster.
    ["kubernetes.version", versionOf(founded ? pins.kubernetes : cluster.version), versionOf(cluster.version)],
    [
      "The zones of EKS's control plane",
      pins.controlPlaneZones,
      founded && cluster.eks ? cluster.eks.zones : pins.controlPlaneZones,
    ],
  ];
  const [key, was, now] = fixed.find(([, was, now]) => String(was) !== String(now)) ?? [];
  if (!key) return;
  const hint = `Write ${was} again, or run \`keelson down\` first to start over.`;
  throw new KeelsonError(`${key} cannot change from ${was} to ${now} while the cluster is up`, hint);
}
