import type { Lock } from "../../spec/lock.js";
import type { Spec } from "../../spec/schema/cluster.js";
import type { Cluster } from "../model.js";

/** What the layers below the add-ons have decided. */
export interface AddonContext extends Pick<Cluster, "version" | "network" | "controlPlane" | "pools" | "edges"> {
  readonly spec: Spec;
  readonly lock: Lock | undefined;
  /** Take the catalog's newest patches in place of pinned ones. */
  readonly refresh: boolean;
}
