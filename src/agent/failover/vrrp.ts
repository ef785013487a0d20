import { readFileSync } from "node:fs";
import { networkInterfaces } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { BEACONS, type Configuration, RUN_FILE } from "../settings.js";
import { Flag } from "../support.js";

export interface VrrpState {
  readonly master: boolean;
  /** The other instance advertises on its standby VRRP instance, which means that it is not the master. */
  readonly hearsStandby: boolean;
}

const HANDOVER_TIMEOUT_MS = 10_000;

/** Reads keepalived's state from the addresses that it holds, which still works after the agent has restarted. */
export class Vrrp {
  readonly #configuration: Configuration;
  readonly #mastering = new Flag(RUN_FILE.mastering);
  readonly #yielding = new Flag(RUN_FILE.yielding);

  constructor(configuration: Configuration) {
    this.#configuration = configuration;
    this.#yielding.set(false);
  }

  /** Returns the current state, and also starts or stops this instance's standby adverts to match. */
  look(): VrrpState {
    const { floating, side, paired } = this.#configuration;
    // Compare with the prefix length, because cloud-init also configures the addresses that the interface had at boot.
    const held = Object.values(networkInterfaces()).flatMap((all = []) => all.map(({ cidr }) => cidr));
    const master = held.includes(`${floating}/32`);
    this.#mastering.set(master);
    return { master, hearsStandby: paired && !held.includes(`${BEACONS[side === "a" ? "b" : "a"]}/32`) };
  }

  /** Explains why this instance cannot be the master, or returns `undefined` if it can. */
  fault(): string | undefined {
    const raised = (file: string): boolean => readFileSync(file, "utf8").startsWith("1");
    if (raised(RUN_FILE.health)) return "HAProxy does not answer";
    if (raised(RUN_FILE.ready))
      return "the agent has no configuration from the cluster yet, or HAProxy does not answer";
    // A running keepalived has a raw socket open for VRRP, which is IP protocol 112.
    return /^ *\d+: \w+:0070 /m.test(readFileSync("/proc/net/raw", "utf8")) ? undefined : "keepalived is not running";
  }

  /** Steps down until the other instance has taken over. If it does not, this instance becomes the master again. */
  async handOver(): Promise<void> {
    const { master, hearsStandby } = this.look();
    if (!master) throw new Error("This instance is not the master");
    if (!hearsStandby) throw new Error("The other instance sends no standby adverts, so it would not take over");
    this.#yielding.set(true);
    try {
      for (const end = performance.now() + HANDOVER_TIMEOUT_MS; performance.now() < end; await sleep(20)) {
        const now = this.look();
        if (!now.master && !now.hearsStandby) return;
      }
      throw new Error("The other instance did not take over");
    } finally {
      this.#yielding.set(false);
    }
  }
}
