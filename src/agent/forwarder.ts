import type { Machine } from "./machine.js";
import { savedListeners, saveListeners } from "./machine.js";
import { metrics, troubles } from "./observe.js";
import { applyRules, forgetFlows, ruleset } from "./packets.js";
import { storeProxyConfig } from "./proxy/config.js";
import { LoadBalancer } from "./proxy/proxy.js";
import { type Listener, route, type Snapshot, type Verdict } from "./routes.js";

/** Turns the cluster's objects into HAProxy's servers and nftables' rules. Its methods must not overlap. */
export class Forwarder {
  /** The listeners that were last applied successfully. They survive a restart of the agent. */
  listeners: readonly Listener[] | undefined;
  verdicts: readonly Verdict[] = [];
  readonly #machine: Machine;
  readonly #proxy: LoadBalancer;
  #rules = "";
  #ruled: readonly Listener[];
  #saved = "";

  constructor(machine: Machine) {
    this.#machine = machine;
    this.#proxy = new LoadBalancer(machine);
    this.listeners = savedListeners(machine);
    this.#ruled = this.listeners ?? [];
  }

  /** Does nothing without a snapshot, because the running configuration may be newer than the saved one. */
  async sync(snapshot: (() => Snapshot) | undefined): Promise<void> {
    if (!snapshot) return;
    const stop = metrics.syncs.startTimer();
    const routed = () => route(this.#machine, { ...snapshot(), occupied: this.#proxy.occupied });
    let { listeners, verdicts } = routed();
    if (await this.#proxy.findOccupied(listeners).catch(() => false)) ({ listeners, verdicts } = routed());
    // The source ranges come first, so that a new port is never open to all.
    const applied =
      (await attempt("nftables", () => this.#applyRules(listeners))) &&
      (await attempt("HAProxy", () => this.#proxy.apply(listeners)));
    if (applied) [this.listeners, this.verdicts] = [listeners, verdicts];
    if (applied) stop();
  }

  /** Saves the running listeners for a restart of HAProxy or of the instance, and deletes drained servers. */
  async tidy(): Promise<void> {
    const { listeners } = this;
    const text = JSON.stringify(listeners);
    if (!listeners) return;
    await attempt("saving", async () => {
      if (text === this.#saved) return;
      await storeProxyConfig(this.#machine, listeners, false);
      await saveListeners(this.#machine, listeners);
      this.#saved = text;
    });
    await this.#proxy.sweep().catch(() => undefined);
  }

  async #applyRules(listeners: readonly Listener[]): Promise<void> {
    const rules = ruleset(this.#machine, listeners);
    if (rules === this.#rules) return;
    await applyRules(this.#machine, listeners);
    await forgetFlows(this.#machine, this.#ruled, listeners);
    [this.#rules, this.#ruled] = [rules, listeners];
  }
}

export async function attempt(subject: string, work: () => Promise<void>): Promise<boolean> {
  const error = await work().then(undefined, (cause: unknown) => cause);
  troubles.note(subject, error);
  return error === undefined;
}
