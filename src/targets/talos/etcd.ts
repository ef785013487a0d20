import { KeelsonError, messageOf } from "../../errors.js";
import type { EtcdMember } from "../../tools/talos/nodes.js";
import { listOf } from "../../words.js";
import { recoverEtcd } from "./backups.js";
import type { TalosSession } from "./context.js";

/** Guards etcd while its nodes come, go and restart. */
export class Etcd {
  readonly #session: TalosSession;
  readonly #seconds: number;

  constructor(session: TalosSession, seconds: number) {
    this.#session = session;
    this.#seconds = seconds;
  }

  /** The control planes that have been configured. */
  get #nodes(): { name: string; address: string }[] {
    return Object.entries(this.#session.talos.nodes).flatMap(([name, { address, controlPlane, configuration }]) =>
      controlPlane && configuration ? [{ name, address }] : [],
    );
  }

  /** Once in a cluster's life. The record says so before the call, because a second would found a second etcd. */
  async bootstrap(address: string): Promise<boolean> {
    const session = this.#session;
    const { bootstrap, recoverFrom } = session.talos;
    if (bootstrap === "done") return false;
    const needed = !bootstrap || !(await session.findEtcd());
    if (needed) {
      await session.remember({ bootstrap: "asked" });
      const talos = await session.nodes();
      const order = (): Promise<void> =>
        recoverFrom ? recoverEtcd(session, address, recoverFrom) : talos.bootstrap(address);
      await session.until("etcd's bootstrap", this.#seconds, () => order().then(() => true));
    }
    // Until etcd runs, the node has the order only in its memory.
    await session.until("etcd", this.#seconds, () => session.findEtcd());
    await session.remember({ bootstrap: "done", recoverFrom: undefined });
    return needed;
  }

  /**
   * For a restore. All go at once, also after a kill: one that came back beside the others would join the old etcd
   * again. A node whose disk was made anew has none.
   */
  async wipe(): Promise<void> {
    const session = this.#session;
    if (!session.talos.unwiped) return;
    const talos = await session.nodes();
    const nodes = this.#nodes.filter((node) => session.talos.unwiped?.includes(node.name));
    for (const { name, address } of nodes)
      await session.until(`Talos on ${name} at ${address}`, this.#seconds, () => talos.version(address));
    const wipes = await Promise.allSettled(nodes.map(({ address }) => talos.wipeData(address)));
    for (const wipe of wipes) if (wipe.status === "rejected") throw wipe.reason;
    const left = await session.findEtcd();
    if (left)
      throw new KeelsonError(
        `The old etcd still answers at ${left.address}`,
        "Run `keelson up`, which wipes it again.",
      );
    await session.remember({ unwiped: undefined });
  }

  async awaitMember(name: string, address: string): Promise<void> {
    const talos = await this.#session.nodes();
    await this.#session.until(`etcd on ${name}`, this.#seconds, () => talos.members(address));
  }

  /** A healthy member may stop only while the others are healthy too. */
  async refuseToStop(name: string): Promise<void> {
    const talos = await this.#session.nodes();
    const answers = await Promise.all(
      this.#nodes.map(async (node) => [node.name, await talos.members(node.address)] as const),
    );
    const members = answers.find(([one]) => one === name)?.[1] ?? [];
    const silent = answers.filter(([one, answer]) => !answer && members.some(({ hostname }) => hostname === one));
    if (silent.length === 0) return;
    throw new KeelsonError(
      `etcd does not answer on ${listOf(silent.map(([one]) => one))}, so ${name} stays as it is`,
      "Mend that first, and run `keelson up` again.",
    );
  }

  /** Takes a node out, by its own doing if it can, and otherwise by a peer's. */
  async expel(name: string, address?: string): Promise<void> {
    const [session, talos] = [this.#session, await this.#session.nodes()];
    const membership = async (): Promise<{ peer: string; member: EtcdMember | undefined }> => {
      const peer = await session.until(`etcd on a node other than ${name}`, this.#seconds, () =>
        session.findEtcd(name),
      );
      return { peer: peer.address, member: peer.members.find(({ hostname }) => hostname === name) };
    };
    if (!(await membership()).member) return;
    if (address && (await talos.members(address))) {
      await this.refuseToStop(name);
      await talos.leaveEtcd(address).catch((error: unknown) => session.run.notify(messageOf(error)));
    }
    const { peer, member } = await membership();
    if (member) await talos.removeMember(peer, member);
    session.run.emit({ type: "progress", message: `Took ${name} out of etcd` });
  }
}
