import { compile } from "../../../checks/compile.js";
import type { AwsCluster } from "../../../cluster/model.js";
import { BOOT_REVISION, pinsOf, resolve } from "../../../cluster/resolve.js";
import type { AwsSpec } from "../../../config/schema/cluster.js";
import { chooseLock, nextLock, refuseImmutableChanges } from "../../../engine/lock-file.js";
import type { ObtainedCharts } from "../../../kubernetes/addons/obtain.js";
import { pinCharts } from "../../../kubernetes/addons/pins.js";
import type { AwsContext } from "../context.js";
import { pinLookups } from "./lookups.js";
import { pinVpc } from "./vpc.js";

export interface Pinned<C extends AwsCluster> {
  readonly cluster: C;
  /** The text of the lock file that `up` would write. */
  readonly lock: string;
  readonly notes: readonly string[];
  readonly charts: ObtainedCharts;
}

/** Keeps the pins that exist, and pins the images, add-ons and charts that have none. `update` pins everything anew. */
export async function pin<C extends AwsCluster>(
  context: AwsContext,
  update: boolean,
  refuseChanges: (cluster: C) => Promise<void>,
): Promise<Pinned<C>> {
  const { session, pins: deployed } = context;
  const { project } = session;
  const current = chooseLock(session);
  const spec = compile({ ...project, lock: current }).spec as AwsSpec;
  const unpinned = resolve(spec, project.attachments, current) as C;
  if (deployed) refuseImmutableChanges(unpinned, deployed, [["aws.vpc.id", deployed.vpc, unpinned.aws.vpc?.id]]);
  await refuseChanges(unpinned);

  const before = pinsOf(unpinned, 0);
  const { pins: lookedUp, notes } = await pinLookups(context, unpinned, update);
  const pins = { ...lookedUp, ...(await pinVpc(context, spec, unpinned)) };
  const bootRevision = update ? BOOT_REVISION : before.bootRevision;
  const unfetched = resolve(spec, project.attachments, { ...before, ...pins, bootRevision }, update);
  const { charts, pins: digests } = await pinCharts(session, unfetched.releases, update);
  const cluster = resolve(spec, project.attachments, { ...pinsOf(unfetched, 0), ...pins, charts: digests }) as C;
  return { cluster, lock: nextLock(current, pinsOf(cluster, 0)), notes, charts };
}
