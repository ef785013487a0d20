import { hostname } from "node:os";
import { API_PORT } from "../../catalog/kubernetes.js";
import { KUBE_PRISM_PORT } from "../../catalog/talos.js";
import type { TalosCluster } from "../../cluster/talos/model.js";
import { resolveTalos } from "../../cluster/talos/resolve.js";
import type { Project } from "../../config/load.js";
import type { TalosLock } from "../../config/lock.js";
import { type Connection, partsOf, Session } from "../../engine/session.js";
import { hasGuests, type TalosWorld, type WorldOptions } from "../../engine/world.js";
import { KeelsonError, messageOf } from "../../errors.js";
import type { TalosRecord } from "../../state/record.js";
import { type Command, commandOf } from "../../tools/command.js";
import { credentialsOf, KubernetesApi } from "../../tools/kubernetes.js";
import { type Survey, survey } from "../../tools/libvirt/survey.js";
import { Virsh } from "../../tools/libvirt/virsh.js";
import { poll } from "../../tools/poll.js";
import { Generator } from "../../tools/talos/generator.js";
import { type EtcdMember, TalosNodes } from "../../tools/talos/nodes.js";

export class TalosSession extends Session<TalosCluster, TalosWorld> {
  #nodes: Promise<TalosNodes> | undefined;

  static async with<T>(
    project: Project,
    cluster: TalosCluster,
    options: WorldOptions,
    work: (session: TalosSession) => Promise<T>,
  ): Promise<T> {
    return new TalosSession(await partsOf(project, cluster, options, hasGuests)).during(work);
  }

  /** `open` has refused those of another distribution. */
  override get pins(): TalosLock | undefined {
    return super.pins as TalosLock | undefined;
  }

  /** The file's cluster, with the addresses and the storage pool that the last `up` gave it. */
  asBuilt(): TalosCluster {
    const { content, attachments } = this.project;
    if (!content || !this.pins) return this.written;
    const cluster = resolveTalos(content.spec, attachments, this.pins);
    return { ...cluster, libvirt: { ...cluster.libvirt, storagePool: this.pins.storagePool } };
  }

  get where(): string {
    return this.written.libvirt.uri;
  }

  get host(): string {
    return this.written.libvirt.remote ?? hostname();
  }

  /** Only once `up` has written the record. */
  get talos(): TalosRecord {
    if (!this.record?.talos) throw new KeelsonError(`${this.written.name} is not up`, "Run `keelson up`.");
    return this.record.talos;
  }

  async remember(changes: Partial<TalosRecord>): Promise<void> {
    if (this.record) await this.save({ ...this.record, talos: { ...this.talos, ...changes } });
  }

  /** `undefined` forgets the node. */
  rememberNode(name: string, changes: Partial<TalosRecord["nodes"][string]> | undefined): Promise<void> {
    const entries = Object.entries(this.talos.nodes).filter(([one]) => changes || one !== name);
    const nodes = entries.map(([one, node]) => [one, one === name ? { ...node, ...changes } : node] as const);
    return this.remember({ nodes: Object.fromEntries(nodes) });
  }

  get virsh(): Virsh {
    return new Virsh(this.world.guests.virsh(this.where), this.workFolder, this.run.signal);
  }

  /** What libvirt has. Nothing in a world that has no libvirt. */
  async survey(cluster: TalosCluster): Promise<Survey | undefined> {
    if (this.world.machines.lacking.guests) return undefined;
    const found = await survey(this.virsh, cluster).catch((error: unknown) => {
      if (!/failed to connect/.test(messageOf(error))) throw error;
      const hint = `Check that \`virsh --connect ${this.where} list\` works. A local user must be in the group libvirt.`;
      throw new KeelsonError(messageOf(error), hint);
    });
    // On another host the cluster would seem to be gone. A host that has its machines is the right one by any name.
    const isThere = [found.network, ...found.domains.values()].some((one) => one?.owner === this.owner);
    if (this.record && this.record.account !== this.host && !isThere)
      throw new KeelsonError(
        `${cluster.name} is up on ${this.record.account}, and not on ${this.host}`,
        "Correct libvirt.uri.",
      );
    return found;
  }

  async #talosctl(): Promise<Command> {
    return commandOf(await this.world.toolchain.find("talosctl"), { HOME: this.workFolder });
  }

  async generator(): Promise<Generator> {
    return new Generator(await this.#talosctl(), this.workFolder);
  }

  async talosconfig(): Promise<string> {
    return (await this.generator()).talosconfig(this.asBuilt(), this.talos.secrets);
  }

  nodes(): Promise<TalosNodes> {
    this.#nodes ??= Promise.all([this.#talosctl(), this.talosconfig()]).then(
      ([talosctl, talosconfig]) =>
        new TalosNodes(this.world.guests.talosctl(talosctl), talosconfig, this.workFolder, this.run.signal),
    );
    return this.#nodes;
  }

  /** The first control plane, other than `except`, on which etcd answers. */
  async findEtcd(except?: string): Promise<{ address: string; members: EtcdMember[] } | undefined> {
    const talos = await this.nodes();
    for (const [name, { address, controlPlane, configuration }] of Object.entries(this.talos.nodes)) {
      const members = controlPlane && configuration && name !== except ? await talos.members(address) : undefined;
      if (members) return { address, members };
    }
    return undefined;
  }

  /** `host` may be one control plane's address. */
  async connection(host = this.pins?.vip): Promise<Connection | undefined> {
    const kubeconfig = this.record?.talos?.kubeconfig;
    if (!kubeconfig || !host) return undefined;
    const address = this.world.reach({ host, port: API_PORT });
    // The certificate has this name beside the VIP, and TLS takes no address as a name.
    const api = new KubernetesApi({ address, serverName: "kubernetes", credentials: credentialsOf(kubeconfig) });
    return { api, internal: { host: "localhost", port: KUBE_PRISM_PORT } };
  }

  /** Nothing unless it answers. */
  async readyApi(host?: string): Promise<KubernetesApi | undefined> {
    const { api } = (await this.connection(host)) ?? {};
    return api?.probe().then(
      () => api,
      () => undefined,
    );
  }

  /** Asks until there is an answer. A `KeelsonError` counts as none, and the last one explains a timeout. */
  async until<T>(what: string, seconds: number, ask: () => Promise<T | undefined>): Promise<T> {
    let reason = "";
    this.run.emit({ type: "waiting", message: `Waiting for ${what}` });
    const tolerant = (): Promise<T | undefined> =>
      ask().catch((error: unknown) => {
        if (!(error instanceof KeelsonError)) throw error;
        reason = `\n  ${error.message}`;
        return undefined;
      });
    const answer = await poll(tolerant, { milliseconds: seconds * 1000, interval: 2000, signal: this.run.signal });
    if (answer !== undefined) return answer;
    throw new KeelsonError(
      `Waited ${seconds} s for ${what}${reason}`,
      "Run `keelson up` to go on from here. `virsh console` shows a node's log, and so does `talosctl dmesg` with `keelson talosconfig`.",
    );
  }
}
