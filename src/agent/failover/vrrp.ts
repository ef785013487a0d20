import { readFileSync } from "node:fs";
import { networkInterfaces } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { BEACONS, type Configuration, RUN_FILE } from "../settings.js";
import { Flag } from "../support.js";

export interface VrrpState {
  readonly master: boolean;
  /** The other machine is advertising that it is not the master. */
  readonly hearsStandby: boolean;
}

const HANDOVER = 10_000;

/** keepalived's state, read from the addresses that it holds. That needs no memory, so it survives a restart. */
export class Vrrp {
  readonly #configuration: Configuration;
  readonly #mastering = new Flag(RUN_FILE.mastering);
  readonly #yielding = new Flag(RUN_FILE.yielding);

  constructor(configuration: Configuration) {
    this.#configuration = configuration;
    this.#yielding.set(false);
  }

  /** It also keeps this machine's beacon true. */
  look(): VrrpState {
    const { floating, side, paired } = this.#configuration;
    // With its prefix, because cloud-init also configures the addresses that the interface had at boot.
    const held = Object.values(networkInterfaces()).flatMap((all = []) => all.map(({ cidr }) => cidr));
    const master = held.includes(`${floating}/32`);
    this.#mastering.set(master);
    return { master, hearsStandby: paired && !held.includes(`${BEACONS[side === "a" ? "b" : "a"]}/32`) };
  }

  /** Why this machine cannot be the master, if it cannot. */
  fault(): string | undefined {
    const raised = (file: string): boolean => readFileSync(file, "utf8").startsWith("1");
    if (raised(RUN_FILE.health)) return "HAProxy does not answer";
    if (raised(RUN_FILE.ready)) return "it has no configuration from the cluster yet, or HAProxy does not answer";
    // It opens a raw socket for protocol 112.
    return /^ *\d+: \w+:0070 /m.test(readFileSync("/proc/net/raw", "utf8")) ? undefined : "keepalived does not run";
  }

  /** Steps down until the other machine has taken over. If that does not, this one is the master again. */
  async handOver(): Promise<void> {
    const { master, hearsStandby } = this.look();
    if (!master) throw new Error("This machine is not the master");
    if (!hearsStandby) throw new Error("The other machine is not heard, so nobody would take over");
    this.#yielding.set(true);
    try {
      for (const end = performance.now() + HANDOVER; performance.now() < end; await sleep(20)) {
        const now = this.look();
        if (!now.master && !now.hearsStandby) return;
      }
      throw new Error("The other machine did not take over");
    } finally {
      this.#yielding.set(false);
    }
  }
}
