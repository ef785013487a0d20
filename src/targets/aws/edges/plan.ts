import type { Configuration } from "../../../agent/settings.js";
import type { AwsCluster } from "../../../cluster/model.js";
import type { Change } from "../../../engine/events.js";
import { edgeInstance, edgeInterface } from "../../../render/aws/edges.js";
import { connection } from "../connect.js";
import type { AwsSession } from "../context.js";
import { Site } from "./pair.js";
import { configurationOf } from "./store.js";

export interface EdgePlan {
  readonly changes: Change[];
  readonly notes: string[];
  /** The masters that the apply must leave alone until their standby has been changed, by edge. */
  readonly deferred: Map<string, string>;
  /** Those whose master is changed and whose standby is not. They switch over first. */
  readonly vacate: Site[];
}

const disturbs = ({ action, attributes = [] }: Change): boolean =>
  action !== "adopt" &&
  (action !== "update" || attributes.some((name) => name !== "tags" && name !== "root_block_device"));

/** What changes on the edges besides OpenTofu's `infrastructure`, and in which order that reaches the machines. */
export async function planEdges(
  session: AwsSession,
  cluster: AwsCluster,
  infrastructure: readonly Change[],
): Promise<EdgePlan> {
  const plan: EdgePlan = { changes: [], notes: [], deferred: new Map(), vacate: [] };
  if (cluster.edges.length === 0) return plan;
  const api = await connection(session, cluster);
  for (const edge of cluster.edges) {
    const site = new Site(session, cluster, edge);
    const survey = await site.survey();
    const { holder, floating, posts } = survey;
    const reconfigured: string[] = [];
    for (const { side } of edge.sides) {
      const wanted = configurationOf(cluster, edge, side, survey, api);
      const stored = wanted && (await session.bucket.read(wanted.key));
      const address = `edge.${edge.name}.${side}`;
      if (!wanted || !stored) plan.changes.push({ address, action: "create" });
      else if (stored !== wanted.text) {
        plan.changes.push({ address, action: "update", attributes: differences(stored, wanted.text) });
        reconfigured.push(side);
      }
    }
    for (const post of session.world.machines.lacking.edges ? [] : posts)
      if (reconfigured.includes(post.side)) await site.refuseBadConfig(post);
    if (floating && floating.leadsTo !== edge.floating)
      plan.changes.push({
        address: `edge.${edge.name}`,
        action: "update",
        attributes: ["public address"],
        drift: true,
      });

    const changeOf = (side: string): Change | undefined =>
      infrastructure.find((change) => change.address === edgeInstance(edge, { side }).source && disturbs(change));
    const change = holder?.machine && changeOf(holder.side);
    const standby = edge.sides.find(({ side }) => side !== holder?.side);
    // With new interfaces it is another edge, and there is nothing to hand over.
    const rebuilt = infrastructure.some(
      ({ address, action }) => action === "replace" && address === edgeInterface(edge, { side: "a" }).source,
    );
    if (change && (!standby || rebuilt)) plan.notes.push(`The edge ${edge.name} is down while its machines change.`);
    else if (change && standby) {
      const steady = !changeOf(standby.side) && posts.some(({ side, machine }) => side === standby.side && machine);
      if (steady) plan.vacate.push(site);
      else if (change.action !== "delete") plan.deferred.set(edge.name, change.address);
    }
    if (standby && !rebuilt && holder?.machine && (change || reconfigured.includes(holder.side)))
      plan.notes.push(
        `The edge ${edge.name} changes one machine at a time. Its switchover breaks established connections.`,
      );
  }
  return plan;
}

function differences(...texts: [string, string]): string[] {
  const [was, will] = texts.map((text) => JSON.parse(text) as Configuration) as [Configuration, Configuration];
  const keys = Object.keys({ ...was, ...will }) as (keyof Configuration)[];
  return keys.filter((key) => JSON.stringify(was[key]) !== JSON.stringify(will[key])).sort();
}
