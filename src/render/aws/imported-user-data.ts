import type { AwsCluster } from "../../cluster/model.js";
import { type Files, HEADER } from "../../format/files.js";
import { printHcl } from "../../format/hcl/print.js";
import { block, type Declaration, ref } from "../../format/hcl/syntax.js";
import { edgeUserData } from "../boot/edge.js";
import { edgeInstance } from "./edges.js";

interface LiveInstance {
  readonly address: string | undefined;
  readonly userData?: string;
}

/**
 * Renders an OpenTofu override file that keeps imported edge instances from being replaced.
 *
 * The provider imports an instance's user data into `user_data`, and never into the `user_data_base64` that the module
 * sets, so every later plan sees a change. The module itself cannot ignore those attributes, because new user data
 * must replace an edge instance. This file ignores them only on instances that already run the desired user data.
 */
export function userDataOverrides(cluster: AwsCluster, live: readonly LiveInstance[]): Files {
  const ignore_changes = ["user_data", "user_data_base64", "user_data_replace_on_change"].map(ref);
  const overrides = cluster.edges.flatMap((edge) =>
    edge.sides.flatMap((side): Declaration[] => {
      const { source } = edgeInstance(edge, side);
      const desired = edgeUserData(cluster, edge, side);
      const instances = live.filter(({ address }) => address === source);
      if (instances.length === 0 || instances.some(({ userData }) => userData !== desired)) return [];
      return [{ type: "resource", labels: source.split("."), body: { lifecycle: block({ ignore_changes }) } }];
    }),
  );
  return new Map(overrides.length > 0 ? [["user_data_override.tf", `${HEADER}\n\n${printHcl(overrides)}`]] : []);
}
