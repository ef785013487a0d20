import type { Cluster } from "../cluster/model.js";
import { renderAddons } from "./addons.js";
import { api } from "./aws/api.js";
import { controlPlane } from "./aws/control-plane.js";
import { iam } from "./aws/iam.js";
import { lookups } from "./aws/machines.js";
import { main } from "./aws/main.js";
import { network } from "./aws/network.js";
import { outputs } from "./aws/outputs.js";
import { pools } from "./aws/pools.js";
import { security } from "./aws/security.js";
import { userData, userDataPath } from "./boot/user-data.js";
import { type Files, HEADER } from "./files.js";
import { printHcl } from "./hcl/print.js";
import type { Declaration } from "./hcl/syntax.js";

type Concerns = Readonly<Record<string, (cluster: Cluster) => Declaration[]>>;

const CONCERNS: Concerns = {
  main,
  lookups,
  network,
  security,
  iam,
  api,
  "control-plane": controlPlane,
  pools,
  outputs,
};

/** Everything that `keelson render` writes. */
export function renderCluster(cluster: Cluster): Files {
  const infra = [...renderModule(cluster)].map(([path, content]) => [`infra/${path}`, content] as const);
  return new Map([...infra, ...renderAddons(cluster.releases)]);
}

/** The OpenTofu root module. */
export function renderModule(cluster: Cluster): Files {
  const { controlPlane, pools } = cluster;
  return new Map([
    ...renderConcerns(cluster, CONCERNS),
    ...controlPlane.members.map(
      ({ number }) => [userDataPath(controlPlane, number), userData(cluster, controlPlane, number)] as const,
    ),
    ...pools.map((pool) => [userDataPath(pool), userData(cluster, pool)] as const),
  ]);
}

/** A module with no resources and no look-ups. Destroying with it works even when an image or a key is gone. */
export function renderEmptyModule(cluster: Cluster): Files {
  return new Map(renderConcerns(cluster, { main }));
}

function renderConcerns(cluster: Cluster, concerns: Concerns): [string, string][] {
  return Object.entries(concerns).flatMap(([name, declare]) => {
    const declarations = declare(cluster);
    return declarations.length > 0 ? [[`${name}.tf`, `${HEADER}\n\n${printHcl(declarations)}`]] : [];
  });
}
