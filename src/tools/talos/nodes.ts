import { KeelsonError, messageOf } from "../../errors.js";
import type { Command } from "../command.js";
import { withSecretFiles } from "../secret-files.js";

export interface EtcdMember {
  readonly id: string;
  readonly hostname: string;
}

/** Seconds. A node that is not there gives no answer at all. */
const PATIENCE = { question: 15, order: 120, upgrade: 3600 };

/** Talos' API. Each node is asked directly, by its address. */
export class TalosNodes {
  readonly #talosctl: Command;
  readonly #talosconfig: string;
  readonly #folder: string;
  readonly #signal: AbortSignal | undefined;

  constructor(talosctl: Command, talosconfig: string, folder: string, signal?: AbortSignal) {
    this.#talosctl = talosctl;
    this.#talosconfig = talosconfig;
    this.#folder = folder;
    this.#signal = signal;
  }

  /** The version that it runs. Nothing unless it is up, with this cluster's configuration. */
  async version(address: string): Promise<string | undefined> {
    const said = await this.#ask(address, "version", "--short");
    return said && /Server:[\s\S]*?\bv(\d+\.\d+\.\d+)/.exec(said)?.[1];
  }

  /** For a node in maintenance mode, which has no certificate yet. */
  async applyFirst(address: string, configuration: string): Promise<void> {
    await this.#apply(address, configuration, "--insecure");
  }

  /** `staged` takes effect at the node's next start. */
  async apply(address: string, configuration: string): Promise<"applied" | "staged"> {
    try {
      await this.#apply(address, configuration, "--mode=no-reboot");
      return "applied";
    } catch (error) {
      if (!/immediate mode/.test(messageOf(error))) throw error;
      await this.#apply(address, configuration, "--mode=staged");
      return "staged";
    }
  }

  /** It does nothing to a node that has etcd's data. */
  async bootstrap(address: string, snapshot?: string): Promise<void> {
    const args = ["bootstrap", ...(snapshot ? [`--recover-from=${snapshot}`] : [])];
    await this.run(address, args, snapshot ? PATIENCE.upgrade : PATIENCE.order).catch((error: unknown) => {
      if (!/AlreadyExists/.test(messageOf(error))) throw error;
    });
  }

  kubeconfig(address: string): Promise<string> {
    return this.run(address, ["kubeconfig", "-"]);
  }

  /** Nothing unless etcd runs on this node, and has a majority. */
  async members(address: string): Promise<EtcdMember[] | undefined> {
    const [head = "", ...rows] = (await this.#ask(address, "etcd", "members"))?.split("\n") ?? [];
    const column = head.split(/\s+/).indexOf("ID");
    if (column < 0) return undefined;
    return rows.map((row) => row.split(/\s+/).slice(column)).map(([id = "", hostname = ""]) => ({ id, hostname }));
  }

  async snapshot(address: string, path: string): Promise<void> {
    await this.run(address, ["etcd", "snapshot", path], PATIENCE.upgrade);
  }

  /** Wipes the partition that holds etcd, and waits until the node is back. Its configuration stays. */
  async wipeData(address: string): Promise<void> {
    await this.run(
      address,
      ["reset", "--graceful=false", "--reboot", "--system-labels-to-wipe=EPHEMERAL"],
      PATIENCE.upgrade,
    );
  }

  async leaveEtcd(address: string): Promise<void> {
    await this.run(address, ["etcd", "leave"]);
  }

  async removeMember(address: string, { id }: EtcdMember): Promise<void> {
    await this.run(address, ["etcd", "remove-member", id]);
  }

  /** `--force` leaves out only Talos' own drain. */
  async shutDown(address: string): Promise<void> {
    await this.run(address, ["shutdown", "--force", "--wait=false"]);
  }

  /** Installs the image, and waits until the node is back. */
  async upgrade(address: string, installer: string): Promise<void> {
    await this.run(address, ["upgrade", `--image=${installer}`], PATIENCE.upgrade);
  }

  /** Through one control plane, for all nodes: the control planes one by one, and then each kubelet. */
  async upgradeKubernetes(address: string, version: string): Promise<void> {
    await this.run(
      address,
      ["upgrade-k8s", `--to=${version}`, "--with-docs=false", "--with-examples=false"],
      PATIENCE.upgrade,
    );
  }

  run(address: string, args: readonly string[], timeoutSeconds = PATIENCE.order): Promise<string> {
    return withSecretFiles(this.#folder, [this.#talosconfig], ([path]) =>
      this.#talosctl([...args, `--nodes=${address}`, `--endpoints=${address}`, `--talosconfig=${path}`], {
        timeoutSeconds,
        signal: this.#signal,
      }),
    );
  }

  #ask(address: string, ...args: string[]): Promise<string | undefined> {
    return this.run(address, args, PATIENCE.question).catch((error: unknown) => {
      if (error instanceof KeelsonError) return undefined;
      throw error;
    });
  }

  #apply(address: string, configuration: string, mode: string): Promise<string> {
    return withSecretFiles(this.#folder, [configuration], ([path]) =>
      this.run(address, ["apply-config", mode, `--file=${path}`]),
    );
  }
}
