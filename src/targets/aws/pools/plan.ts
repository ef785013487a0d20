import type { AwsCluster, Pool } from "../../../cluster/model.js";
import type { Change } from "../../../engine/events.js";
import { changedAspects, madeWith, RELEASED } from "../../../render/boot/made-with.js";
import { Instances, type Machine } from "../../../tools/aws/instances.js";
import { type Manager, Managers } from "../../../tools/aws/managers.js";
import { counted, listOf } from "../../../words.js";
import type { AwsSession } from "../context.js";

/** A pool as EC2 has it. */
export interface Herd {
  readonly name: string;
  /** Absent when the file no longer has it. */
  readonly pool: Pool | undefined;
  readonly managers: readonly Manager[];
  readonly machines: readonly Machine[];
  /** Why each machine that is not as the file says differs, by id. A released one has no reason. */
  readonly outdated: ReadonlyMap<string, readonly string[]>;
}

export const isReleased = ({ madeWith }: Machine): boolean => madeWith === RELEASED;

export async function surveyPools({ aws, owner }: AwsSession, cluster: AwsCluster): Promise<Herd[]> {
  const [all, managers] = await Promise.all([new Instances(aws).of(cluster.name, owner), new Managers(aws).of(owner)]);
  const names = new Set([...cluster.pools.map(({ name }) => name), ...all.flatMap(({ pool }) => pool ?? [])]);
  return [...names].map((name): Herd => {
    const pool = cluster.pools.find((one) => one.name === name);
    const machines = all.filter((machine) => machine.pool === name);
    const wanted = pool && machines.length > 0 ? madeWith(cluster, pool) : "";
    const outdated = machines.flatMap((machine): [string, string[]][] => {
      if (!pool || isReleased(machine)) return [[machine.id, []]];
      const subnet = cluster.aws.vpc?.subnets[machine.zone]?.[pool.tier] ?? machine.subnet;
      const reasons = [
        ...changedAspects(machine.madeWith ?? "", wanted),
        ...(pool.instanceTypes.includes(machine.type) ? [] : ["instance type"]),
        ...(pool.zones.includes(machine.zone) ? (subnet === machine.subnet ? [] : ["subnet"]) : ["zone"]),
      ];
      return reasons.length > 0 ? [[machine.id, reasons]] : [];
    });
    return { name, pool, machines, managers: managers.filter((one) => one.pool === name), outdated: new Map(outdated) };
  });
}

export const isEnded = ({ address }: Manager, infrastructure: readonly Change[]): boolean =>
  infrastructure.some((change) => change.address === address && ["delete", "replace"].includes(change.action));

/** What `up` does to the pools' machines, in the user's words. */
export async function planPools(
  session: AwsSession,
  cluster: AwsCluster,
  infrastructure: readonly Change[],
): Promise<Change[]> {
  if (!session.record) return [];
  return (await surveyPools(session, cluster)).flatMap(({ name, pool, managers, machines, outdated }): Change[] => {
    const address = `pool.${name}`;
    if (!pool)
      return [{ address, action: "delete", attributes: [`drains and ends ${counted(machines.length, "node")}`] }];
    const kept = machines.filter((machine) => !isReleased(machine));
    // A group runs more than it wants for a while when it replaces a Spot machine at risk.
    const size = managers[0]?.kind === "auto-scaling" ? Math.min(managers[0].size, kept.length) : kept.length;
    const surplus = Math.max(size - pool.max, 0);
    const remade = managers.some((manager) => isEnded(manager, infrastructure));
    const rolled = (remade ? kept : kept.filter(({ id }) => outdated.has(id))).length - surplus;
    const reasons = [...new Set([...outdated.values()].flat()), ...(remade ? ["group or fleet"] : [])];
    const left = machines.length - kept.length;
    const attributes = [
      ...(rolled > 0
        ? [`replaces ${rolled} of ${counted(kept.length - surplus, "node")} for the new ${listOf(reasons)}`]
        : []),
      ...(surplus > 0 ? [`drains and ends ${counted(surplus, "node")} too many`] : []),
      ...(left > 0 ? [`drains and ends ${counted(left, "node")} that an earlier \`up\` left`] : []),
    ];
    return attributes.length > 0 ? [{ address, action: "update", attributes }] : [];
  });
}
