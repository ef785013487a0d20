import { setTimeout as sleep } from "node:timers/promises";
import type { AwsCluster } from "../../../cluster/model.js";
import { LABEL, TAG } from "../../../cluster/names.js";
import type { Change } from "../../../engine/events.js";
import type { Remarks } from "../../../engine/run.js";
import { KeelsonError } from "../../../errors.js";
import { drain, isReady, uncordon } from "../../../kubernetes/drain.js";
import { RELEASED } from "../../../render/boot/made-with.js";
import { unless } from "../../../tools/aws/client.js";
import { Instances, type Machine } from "../../../tools/aws/instances.js";
import { type Manager, Managers } from "../../../tools/aws/managers.js";
import type { KubernetesApi, Node } from "../../../tools/kubernetes.js";
import { poll } from "../../../tools/poll.js";
import { counted } from "../../../words.js";
import type { Watch } from "../cluster-waiter.js";
import type { AwsSession } from "../context.js";
import { describeMachine, instanceOf, statusOf } from "../instances.js";
import { type Herd, isEnded, isReleased, surveyPools } from "./plan.js";

/** Milliseconds for the edges to stop sending new connections to a node's ports. */
const EDGE_GRACE = 3000;
/** The same for AWS's balancers, whose controller must first deregister it. */
const BALANCER_GRACE = 90_000;

/**
 * Replaces and removes workers without losing capacity: a new node first, then a drain, then the end of an old one.
 * It keeps no record. All that it needs after a kill is in the machines' tags and their groups.
 */
export class PoolRoll {
  readonly #session: AwsSession;
  readonly #cluster: AwsCluster;
  readonly #watch: Watch;
  readonly #seconds: number;
  readonly #instances: Instances;
  readonly #managers: Managers;
  /** Absent in a world in which no node joins. */
  #api: KubernetesApi | undefined;
  /** The ids of the machines that are to go. Fixed at the start, so that a roll ends whatever the new ones are like. */
  readonly #doomed = new Set<string>();

  constructor(session: AwsSession, cluster: AwsCluster, watch: Watch, timeoutSeconds: number) {
    this.#session = session;
    this.#cluster = cluster;
    this.#watch = watch;
    this.#seconds = timeoutSeconds;
    this.#instances = new Instances(session.aws);
    this.#managers = new Managers(session.aws);
  }

  /** Before the apply: takes the machines that it would end out of their group or fleet. Whether there were any. */
  async spare(infrastructure: readonly Change[]): Promise<boolean> {
    const nodes = await this.#nodes((await this.#session.connection())?.api).catch(() => new Map<string, Node>());
    let spared = false;
    for (const herd of await surveyPools(this.#session, this.#cluster)) {
      for (const manager of herd.managers) {
        const ended = isEnded(manager, infrastructure);
        const keep = ended ? 0 : (herd.pool?.max ?? 0);
        if (manager.size <= keep && !ended) continue;
        spared = true;
        if (manager.kind === "spot-fleet" && !ended) await this.#managers.resizeFleet(manager, keep);
        else {
          const members = leastMissed(herd, nodes).filter(({ id }) => manager.members.includes(id));
          const ids = members.slice(0, Math.max(members.length - keep, 0)).map(({ id }) => id);
          await this.#instances.tag(ids, TAG.madeWith, RELEASED);
          await (manager.kind === "spot-fleet"
            ? this.#managers.cancelFleet(manager)
            : this.#managers.detach(manager, ids, true));
        }
      }
    }
    return spared;
  }

  async converge(remarks: Remarks): Promise<void> {
    this.#api = this.#session.world.machines.lacking.nodes ? undefined : await this.#watch.api();
    const [herds, nodes] = await Promise.all([surveyPools(this.#session, this.#cluster), this.#nodes(this.#api)]);
    const queue = herds.flatMap((herd) => {
      const order = leastMissed(herd, nodes);
      // A fleet leaves its surplus running.
      const surplus = herd.pool?.manager === "spot-fleet" ? order.length - herd.pool.max : 0;
      return order.filter(({ id }, index) => herd.outdated.has(id) || index < surplus);
    });
    for (const { id } of queue) this.#doomed.add(id);
    // One that never finished its boot serves nobody, so nothing need take its place first.
    const isIdle = (machine: Machine): boolean =>
      !!this.#api && ["absent", "failed"].includes(statusOf(machine, nodes.get(machine.id)).node);
    for (const machine of queue.filter(isIdle)) await this.#end(machine, () => Promise.resolve());
    for (const machine of queue.filter((one) => !isIdle(one))) await this.#replace(machine);
    remarks.detail = `${counted(queue.length, "old node")} ended`;
  }

  /** A kill, and then an edit that was undone, can leave a node cordoned that is to stay. */
  async reopen(api: KubernetesApi): Promise<void> {
    for (const node of await api.nodes()) await uncordon(api, node);
  }

  async #replace(machine: Machine): Promise<void> {
    const { pool, managers, machines } = await this.#herdOf(machine);
    // AWS may have taken it meanwhile.
    if (!machines.some(({ id }) => id === machine.id)) return void this.#doomed.delete(machine.id);
    const manager = managers.find(({ kind }) => kind === pool?.manager);
    const isMember = (one: Machine): boolean => !isReleased(one) || !!manager?.members.includes(one.id);
    const members = machines.filter(isMember);
    const size = manager?.kind === "auto-scaling" ? manager.size : (pool?.min ?? 0);
    let shrink = (): Promise<void> => Promise.resolve();
    if (manager?.kind === "auto-scaling" && manager.members.includes(machine.id)) {
      await this.#instances.tag([machine.id], TAG.madeWith, RELEASED);
      await this.#managers.detach(manager, [machine.id], false);
    } else if (manager?.kind === "spot-fleet" && isMember(machine) && members.length <= size) {
      await this.#resize(manager, size + 1);
      shrink = () => this.#resize(manager, size);
    }
    const stillOld = members.filter(({ id }) => id !== machine.id && this.#doomed.has(id)).length;
    try {
      if (this.#api) await this.#awaitNew(machine, size - stillOld);
    } catch (error) {
      if (!(error instanceof KeelsonError)) throw error;
      throw new KeelsonError(`${error.message}\nThe roll has stopped, and the old nodes still serve.`, error.hint);
    }
    await this.#end(machine, shrink);
  }

  /** Its pods may be bound for any pool, so each must have its new nodes. */
  async #awaitNew({ pool }: Machine, needed: number): Promise<void> {
    await this.#watch.nodes((group) => {
      const old = group.instances.filter(({ id }) => this.#doomed.has(id));
      const min = group.name === pool ? needed : group.min - old.filter((one) => !isReleased(one)).length;
      return { ...group, min, instances: group.instances.filter((one) => !old.includes(one)) };
    });
  }

  async #end(machine: Machine, beforehand: () => Promise<void>): Promise<void> {
    const { run } = this.#session;
    const api = this.#api;
    const name = (await this.#nodes(api)).get(machine.id)?.metadata.name;
    if (api && name) {
      await drain(run, api, name, this.#seconds);
      await api.merge(`/api/v1/nodes/${name}`, { metadata: { labels: { [LABEL.notBalanced]: "true" } } });
      const edgeGrace = this.#cluster.edges.length > 0 ? EDGE_GRACE : 0;
      await sleep((await hasAwsBalancer(api)) ? BALANCER_GRACE : edgeGrace, undefined, { signal: run.signal });
    }
    await beforehand();
    await this.#instances.terminate(machine.id);
    if (name) await api?.remove(`/api/v1/nodes/${name}`);
    run.emit({ type: "progress", message: `${name ? "Drained and ended" : "Ended"} ${describeMachine(machine)}` });
    const isGone = async (): Promise<true | undefined> =>
      !(await this.#herdOf(machine)).machines.some(({ id }) => id === machine.id) || undefined;
    await poll(isGone, { milliseconds: 60_000, interval: 1000, signal: run.signal });
  }

  /** A fleet takes one change at a time. */
  async #resize(manager: Manager, size: number): Promise<void> {
    const attempt = () =>
      unless(
        this.#managers.resizeFleet(manager, size).then(() => true),
        "FleetNotInModifiableState",
      );
    if (
      !(await poll(attempt, { milliseconds: this.#seconds * 1000, interval: 3000, signal: this.#session.run.signal }))
    )
      throw new KeelsonError(
        `The fleet of the pool ${manager.pool} takes no change of size`,
        "Run `keelson up` again.",
      );
  }

  async #herdOf({ pool }: Machine): Promise<Pick<Herd, "pool" | "managers" | "machines">> {
    const herds = await surveyPools(this.#session, this.#cluster);
    return herds.find(({ name }) => name === pool) ?? { pool: undefined, managers: [], machines: [] };
  }

  /** By instance. */
  async #nodes(api: KubernetesApi | undefined): Promise<Map<string, Node>> {
    return new Map((await api?.nodes())?.map((node) => [instanceOf(node), node]));
  }
}

/** Only AWS's balancers give a Service a name instead of an address. */
async function hasAwsBalancer(api: KubernetesApi): Promise<boolean> {
  type Service = { status?: { loadBalancer?: { ingress?: { hostname?: string }[] } } };
  const services = await api.list<Service>("/api/v1/services");
  return services.some(({ status }) => status?.loadBalancer?.ingress?.some(({ hostname }) => hostname));
}

/** First what an earlier run began, then the outdated, then what does not serve, and then those of the fullest zone. */
function leastMissed({ machines, outdated }: Herd, nodes: ReadonlyMap<string, Node>): Machine[] {
  const rank = (machine: Machine): number => {
    const node = nodes.get(machine.id);
    const marks = [isReleased(machine), outdated.has(machine.id), node?.spec?.unschedulable, !isReady(node)];
    const place = machines.filter(({ zone }) => zone === machine.zone).indexOf(machine);
    return marks.reduce((sum, mark) => sum * 2 + Number(!!mark), 0) * machines.length + place;
  };
  return machines.toSorted((a, b) => rank(b) - rank(a));
}
