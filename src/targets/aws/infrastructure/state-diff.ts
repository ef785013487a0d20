import type { AwsCluster } from "../../../cluster/model.js";
import { KeelsonError } from "../../../errors.js";
import type { Files } from "../../../format/files.js";
import { type Found, takeInventory } from "../../../tools/aws/inventory/inventory.js";
import { counted } from "../../../words.js";
import type { AwsSession } from "../context.js";
import type { Workspace } from "./workspace.js";

/** The account, held against the state. */
export interface Survey {
  /** This state's own, which it does not hold: OpenTofu was killed before it could record them. */
  readonly lost: readonly Found[];
  /** Also lost, but the module has no free place for them. */
  readonly strays: readonly Found[];
  /** Of a cluster with the same name that another state manages. */
  readonly foreign: readonly Found[];
  /** The addresses that the state holds. */
  readonly managed: readonly string[];
}

export async function survey(
  session: AwsSession,
  cluster: AwsCluster,
  workspace: Workspace,
  module: Files,
): Promise<Survey> {
  const [found, managed] = await Promise.all([
    takeInventory(session.aws, cluster, session.owner),
    session.record ? workspace.tofu.managed() : new Map<string, string[]>(),
  ]);
  const declared = addressesIn(module);
  const lost = new Map<string, Found>();
  const strays: Found[] = [];
  for (const resource of found) {
    const { address, owner, id, derived } = resource;
    if (owner !== session.owner || address === undefined) continue;
    const held = managed.get(address);
    if (held && (derived || held.includes(id))) continue;
    if (!held && declared.has(address) && !lost.has(address)) lost.set(address, resource);
    else if (!derived) strays.push(resource);
  }
  const foreign = found.filter(({ owner }) => owner !== session.owner);
  return { lost: [...lost.values()], strays, foreign, managed: [...managed.keys()] };
}

export function addressesIn(module: Files): Set<string> {
  const text = [...module].flatMap(([path, content]) => (path.endsWith(".tf") ? [content] : [])).join("");
  return new Set(Array.from(text.matchAll(/^resource "(\w+)" "(\w+)"/gm), ([, type, name]) => `${type}.${name}`));
}

/** One to a line. */
export function listFound(found: readonly Found[]): string {
  return found.map(({ type, id, address }) => `  ${address ?? type}  ${id}`).join("\n");
}

/** Names and SSM paths would collide, and one state would end up deleting the other's. */
export function refuseNamesake({ store }: AwsSession, cluster: AwsCluster, { foreign }: Pick<Survey, "foreign">): void {
  if (foreign.length === 0) return;
  throw new KeelsonError(
    `${cluster.aws.region} has ${counted(foreign.length, "resource")} of a cluster named ${cluster.name} that the state in ${store.location} did not make:\n${listFound(foreign)}`,
    "If that is this cluster, use or restore its state. If not, choose another name.",
  );
}
