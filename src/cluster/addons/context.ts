import type { AwsLock, Lock } from "../../config/lock.js";
import type { Spec } from "../../config/schema/cluster.js";
import type { Version } from "../../config/version.js";
import type { Edge, NodePool, Pool, Ranges } from "../model.js";

/** What the layers below the add-ons have decided. */
export interface AddonContext {
  readonly spec: Spec;
  readonly lock: Lock | undefined;
  /** Take the catalog's newest patches in place of pinned ones. */
  readonly refresh: boolean;
  readonly version: Version;
  readonly network: Ranges;
  readonly controlPlane?: { readonly members: readonly unknown[] };
  readonly pools: readonly NodePool[];
}

export interface AwsAddonContext extends AddonContext {
  readonly lock: AwsLock | undefined;
  readonly pools: readonly Pool[];
  readonly edges: readonly Edge[];
}
