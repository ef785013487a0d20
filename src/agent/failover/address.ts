import { setTimeout as sleep } from "node:timers/promises";
import type { Aws } from "../aws.js";
import { log, metrics, troubles } from "../observe.js";
import { Claimant } from "./claimant.js";
import type { Vrrp } from "./vrrp.js";

const TICK = 20;
/** How often instance metadata is read, in milliseconds: normally, and while a move is pending. */
const CHECK = { settled: 1000, unsettled: 100 };

/** Keeps the floating IP assigned in EC2 to whichever instance is the VRRP master. */
export class FloatingAddress {
  master = false;
  owned: boolean | undefined;
  readonly #aws: Aws;
  readonly #vrrp: Vrrp;
  readonly #claimant: Claimant;
  #claiming = false;
  #claimedAt = Number.NEGATIVE_INFINITY;

  constructor(aws: Aws, vrrp: Vrrp, paired: boolean) {
    this.#aws = aws;
    this.#vrrp = vrrp;
    this.#claimant = new Claimant(paired);
  }

  async run(onMaster: () => void): Promise<never> {
    await this.#check();
    setInterval(() => {
      const state = this.#vrrp.look();
      if (state.master !== this.master) log.info(state.master ? "became the master" : "is no longer the master");
      const became = state.master && !this.master;
      this.master = state.master;
      if (became) onMaster();
      if (!state.master) troubles.note("claim");
      if (this.#claimant.shouldClaim(state, this.owned, performance.now()) && !this.#claiming)
        this.claim().catch(() => undefined);
    }, TICK);
    for (let last = 0; ; await sleep(CHECK.unsettled)) {
      const now = performance.now();
      const awaited = !this.owned && now - this.#claimedAt < 30_000;
      if (!awaited && now - last < CHECK.settled) continue;
      last = now;
      await this.#check();
    }
  }

  async claim(): Promise<void> {
    this.#claiming = true;
    try {
      await this.#aws.claim();
      this.#claimedAt = performance.now();
      this.#claimant.claimed(this.#claimedAt);
      metrics.claims.inc({ result: "accepted" });
      troubles.note("claim");
      log.info("asked EC2 for the floating address");
    } catch (error) {
      this.#claimant.failed(performance.now());
      metrics.claims.inc({ result: "failed" });
      troubles.note("claim", error);
      throw error;
    } finally {
      this.#claiming = false;
    }
  }

  async #check(): Promise<void> {
    const before = this.owned;
    try {
      this.owned = await this.#aws.ownsAddress();
      troubles.note("metadata");
    } catch (error) {
      this.owned = undefined;
      troubles.note("metadata", error);
    }
    if (this.owned !== before) log.info({ ownsAddress: this.owned }, "instance metadata has changed");
  }
}
