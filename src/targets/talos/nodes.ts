import { setTimeout as sleep } from "node:timers/promises";
import { nodesOf, type TalosCluster, type TalosNode } from "../../cluster/talos/model.js";
import { domainOf, installerOf } from "../../cluster/talos/names.js";
import { KeelsonError } from "../../errors.js";
import { DRAINED, drain, isReady, uncordon } from "../../kubernetes/drain.js";
import { sha256 } from "../../tools/digest.js";
import type { Node } from "../../tools/kubernetes.js";
import { FolderShelf } from "./backups.js";
import type { TalosSession } from "./context.js";
import { Etcd } from "./etcd.js";
import type { Machines } from "./libvirt/machines.js";
import { differences, growing } from "./libvirt/plan.js";

const taintsOf = ({ group }: TalosNode): string[] =>
  group.role === "worker" ? group.taints.map(({ key, effect }) => `${key}:${effect}`) : [];

/** Seconds for a node to stop at its power button, and for a kubelet to restart the API server after a change. */
const GRACE = { shutdown: 120, apiServer: 30 };

/** Changes Talos' nodes, one at a time. The record says how far each has come, so a later run carries on. */
export class Nodes {
  readonly etcd: Etcd;
  readonly #session: TalosSession;
  readonly #cluster: TalosCluster;
  /** Absent in a world that has no libvirt. */
  readonly #machines: Machines | undefined;
  readonly #seconds: number;

  constructor(session: TalosSession, cluster: TalosCluster, machines: Machines | undefined, seconds: number) {
    this.etcd = new Etcd(session, seconds);
    this.#session = session;
    this.#cluster = cluster;
    this.#machines = machines;
    this.#seconds = seconds;
  }

  get #configured(): TalosNode[] {
    return nodesOf(this.#cluster).filter(({ name }) => this.#session.talos.nodes[name]?.configuration);
  }

  /**
   * A node that an earlier run left cordoned comes back into service before another goes out. `changing` are not waited
   * for, because their change may be what mends them.
   */
  async resume(changing: (node: TalosNode) => boolean = () => false): Promise<void> {
    const api = await this.#session.readyApi();
    for (const node of api ? this.#configured.filter((one) => !changing(one)) : []) {
      const known = await api?.get<Node>(`/api/v1/nodes/${node.name}`);
      if (known?.metadata.annotations?.[DRAINED]) await this.#bringBack(node, true);
    }
  }

  /** Restarts those whose machine has changed. */
  async resize(): Promise<void> {
    const found = await this.#machines?.survey();
    for (const node of found ? nodesOf(this.#cluster) : []) {
      const live = found?.domains.get(domainOf(this.#cluster.name, node.name))?.live;
      if (
        found &&
        live &&
        differences(this.#cluster, node, live).length + growing(this.#cluster, node, found).length > 0
      )
        await this.#restart(node);
    }
  }

  /** Talos first, and then Kubernetes. */
  async upgrade(): Promise<void> {
    const [session, talos] = [this.#session, await this.#session.nodes()];
    const installer = installerOf(this.#cluster.talos) ?? "";
    const version = String(this.#cluster.version);
    const outdated = this.#configured.filter(({ name }) => session.talos.nodes[name]?.installer !== installer);
    const behind = session.talos.kubernetes !== undefined && session.talos.kubernetes !== version;

    if ((outdated.length > 0 || behind) && session.talos.bootstrap === "done")
      this.#report(`Took the backup ${await new FolderShelf(session).take(this.#seconds)}`);
    for (const node of outdated) {
      await this.#outOfService(node, () => talos.upgrade(node.address, installer));
      // A new system that does not boot is rolled back.
      const runs = await talos.version(node.address);
      if (runs !== String(this.#cluster.talos.version))
        throw new KeelsonError(
          `${node.name} runs Talos ${runs} after its upgrade`,
          "See its log with `talosctl dmesg`.",
        );
      await session.rememberNode(node.name, { installer });
      this.#report(`Upgraded Talos on ${node.name}`);
    }
    if (!behind) return;
    const { address } = await session.until("etcd", this.#seconds, () => session.findEtcd());
    session.run.emit({ type: "waiting", message: `Upgrading Kubernetes to ${version}` });
    await talos.upgradeKubernetes(address, version);
    await session.remember({ kubernetes: version });
    this.#report(`Upgraded Kubernetes to ${version}`);
  }

  /** Gives each node of a role its configuration. */
  async configure(role: TalosNode["group"]["role"], configurations: ReadonlyMap<string, string>): Promise<void> {
    const session = this.#session;
    const talos = await session.nodes();
    for (const node of nodesOf(this.#cluster)) {
      const text = configurations.get(node.name) ?? "";
      const held = session.talos.nodes[node.name];
      if (node.group.role !== role || held?.configuration === sha256(text)) continue;
      const isMember = node.group.role === "control-plane" && session.talos.bootstrap === "done";
      // It may have taken one just before a kill.
      if (held?.configuration || (await talos.version(node.address))) {
        await this.#awaitTalos(node);
        const served = isMember && (await session.readyApi(node.address));
        // From here on, the node has neither the old one nor, for sure, a working new one.
        if (held?.configuration) await session.rememberNode(node.name, { configuration: "changing" });
        if ((await talos.apply(node.address, text)) === "staged") await this.#restart(node);
        if (served) await this.#awaitApiServer(node);
        await this.#retaint(node, held?.taints ?? []);
      } else {
        // The member of a disk that was lost has this name.
        if (isMember) await this.etcd.expel(node.name);
        await session.until(`${node.name} at ${node.address} to take its configuration`, this.#seconds, async () => {
          if (!(await talos.version(node.address))) await talos.applyFirst(node.address, text);
          return true;
        });
      }
      const installer = held?.installer ?? installerOf(this.#cluster.talos);
      await session.rememberNode(node.name, { configuration: sha256(text), installer, taints: taintsOf(node) });
      if (isMember) await this.etcd.awaitMember(node.name, node.address);
      this.#report(`Configured ${node.name}`);
    }
  }

  /** Those that the file no longer has: the workers first, and the last of a pool first. */
  async remove(): Promise<void> {
    const session = this.#session;
    const wanted = new Set(nodesOf(this.#cluster).map(({ name }) => name));
    const leaving = Object.entries(session.talos.nodes).filter(([name]) => !wanted.has(name));
    leaving.reverse().sort(([, a], [, b]) => Number(a.controlPlane) - Number(b.controlPlane));
    for (const [name, { address, controlPlane }] of leaving) {
      const reach = () => session.until("the API", this.#seconds, () => session.readyApi());
      await drain(session.run, await reach(), name, this.#seconds);
      if (controlPlane) await this.etcd.expel(name, address);
      await this.#machines?.remove(name, await this.#machines.survey());
      // The VIP may have been on it.
      await (await reach()).remove(`/api/v1/nodes/${name}`);
      await session.rememberNode(name, undefined);
    }
  }

  async #restart(node: TalosNode): Promise<void> {
    const [session, machines] = [this.#session, this.#machines];
    if (!machines) return;
    const talos = await session.nodes();
    const cycle = async (): Promise<void> => {
      if (await talos.version(node.address)) await talos.shutDown(node.address);
      else await machines.stop(node.name, session.talos.nodes[node.name]?.configuration ? GRACE.shutdown : 0);
      await session.until(
        `${node.name} to stop`,
        this.#seconds,
        async () => (await machines.isOff(node.name)) || undefined,
      );
      await machines.start(node, await machines.survey());
    };
    await (session.talos.nodes[node.name]?.configuration ? this.#outOfService(node, cycle) : cycle());
  }

  /** Does `work` on a drained node, and waits until that is as well as it was. A dead API does not stop it. */
  async #outOfService(node: TalosNode, work: () => Promise<void>): Promise<void> {
    const session = this.#session;
    if (node.group.role === "control-plane") await this.etcd.refuseToStop(node.name);
    const api = await session.readyApi();
    const wasReady = isReady(await api?.get<Node>(`/api/v1/nodes/${node.name}`));
    if (api) await drain(session.run, api, node.name, this.#seconds);
    await work();
    await (api ? this.#bringBack(node, wasReady) : this.#awaitTalos(node));
  }

  async #bringBack(node: TalosNode, untilReady: boolean): Promise<void> {
    const session = this.#session;
    await this.#awaitTalos(node);
    if (node.group.role === "control-plane") await this.etcd.awaitMember(node.name, node.address);
    await session.until(`${node.name} to be Ready`, this.#seconds, async () => {
      const api = await session.readyApi();
      const known = await api?.get<Node>(`/api/v1/nodes/${node.name}`);
      if (!api || (untilReady && !isReady(known))) return undefined;
      await uncordon(api, known);
      return true;
    });
  }

  /** A patch that breaks the API server must not reach the next control plane. */
  async #awaitApiServer({ name, address }: TalosNode): Promise<void> {
    const session = this.#session;
    session.run.emit({ type: "waiting", message: `Watching the API server on ${name}` });
    if (!session.world.machines.lacking.nodes)
      await sleep(GRACE.apiServer * 1000, undefined, { signal: session.run.signal });
    await session.until(`the API server on ${name}`, this.#seconds, () => session.readyApi(address));
  }

  async #awaitTalos({ name, address }: TalosNode): Promise<void> {
    const talos = await this.#session.nodes();
    await this.#session.until(`Talos on ${name} at ${address}`, this.#seconds, () => talos.version(address));
  }

  /** A kubelet sets its taints only when it registers. `before` are those that the last configuration had. */
  async #retaint(node: TalosNode, before: readonly string[]): Promise<void> {
    const { group, name } = node;
    if (group.role !== "worker" || before.length + group.taints.length === 0) return;
    const api = await this.#session.until("the API", this.#seconds, () => this.#session.readyApi());
    const known = await api.get<Node>(`/api/v1/nodes/${name}`);
    const own = [...before, ...taintsOf(node)];
    const others = known?.spec?.taints?.filter(({ key, effect }) => !own.includes(`${key}:${effect}`)) ?? [];
    if (known) await api.merge(`/api/v1/nodes/${name}`, { spec: { taints: [...others, ...group.taints] } });
  }

  #report(message: string): void {
    this.#session.run.emit({ type: "progress", message });
  }
}
