import { compile } from "../../../checks/compile.js";
import type { AwsCluster } from "../../../cluster/model.js";
import { BOOT_REVISION, pinsOf, resolve } from "../../../cluster/resolve.js";
import type { AwsLock } from "../../../config/lock.js";
import type { AwsSpec } from "../../../config/schema/cluster.js";
import { chooseLock, type Fixed, nextLock, pinCharts, refuseImpossibleChanges } from "../../../engine/lock-file.js";
import type { ObtainedCharts } from "../../../kubernetes/addons/obtain.js";
import type { AwsSession } from "../context.js";
import { isFounded } from "../infrastructure/data-loss.js";
import { refuseJump } from "../versions.js";
import { pinLookups } from "./lookups.js";
import { pinVpc } from "./vpc.js";

export interface Pinned {
  readonly cluster: AwsCluster;
  /** The lock file that `up` would write. */
  readonly lock: string;
  readonly notes: readonly string[];
  readonly charts: ObtainedCharts;
}

/** Settles which pins hold, fetches the charts, and pins the images and charts that are not. `update` pins all anew. */
export async function pin(session: AwsSession, update: boolean, restoring = false): Promise<Pinned> {
  const { project } = session;
  const held = await chooseLock(session);
  const spec = compile({ ...project, lock: held }).spec as AwsSpec;
  const unpinned = resolve(spec, project.attachments, held);
  const founded = !restoring && (await isFounded(session, unpinned));
  if (session.pins) {
    const vpc: Fixed = ["aws.vpc.id", session.pins.vpc, unpinned.aws.vpc?.id];
    refuseImpossibleChanges(unpinned, session.pins, [
      vpc,
      ...(founded ? fixedOnceFounded(unpinned, session.pins) : []),
    ]);
  }
  if (founded || (unpinned.eks && session.record)) await refuseJump(session, unpinned);

  const before = pinsOf(unpinned, 0);
  const { pins: found, notes } = await pinLookups(session, unpinned, update);
  const pins = { ...found, ...(await pinVpc(session, spec, unpinned)) };
  const bootRevision = update ? BOOT_REVISION : before.bootRevision;
  const unfetched = resolve(spec, project.attachments, { ...before, ...pins, bootRevision }, update);
  const { charts, pins: digests } = await pinCharts(session, unfetched.releases, update);
  const cluster = resolve(spec, project.attachments, { ...pinsOf(unfetched, 0), ...pins, charts: digests });
  return { cluster, lock: nextLock(held, pinsOf(cluster, 0)), notes, charts };
}

function fixedOnceFounded({ eks }: AwsCluster, { controlPlaneZones }: AwsLock): Fixed[] {
  return [["The zones of EKS's control plane", controlPlaneZones, eks?.zones ?? controlPlaneZones]];
}
