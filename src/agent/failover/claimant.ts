import type { VrrpState } from "./vrrp.js";

/** In milliseconds. */
export const TIMING = {
  /** EC2 moves an address some time after it has answered. */
  move: 5000,
  /** A move that has not shown after this long is asked for again. */
  confirmation: 15_000,
  /** A beacon must be heard this long. Right after keepalived starts, its silence has yet to show. */
  sure: 1500,
  firstRetry: 100,
  lastRetry: 2000,
};

/**
 * Decides when to ask EC2 for the floating address. In a partition both machines are masters, and would take it from
 * each other for ever. So each takes it once on becoming the master, and again only when it knows that the other is not.
 */
export class Claimant {
  readonly #paired: boolean;
  #wasMaster: boolean | undefined;
  #owed = false;
  #confirmBy = Number.POSITIVE_INFINITY;
  #failures = 0;
  #notBefore = 0;
  #standbySince = Number.POSITIVE_INFINITY;

  constructor(paired: boolean) {
    this.#paired = paired;
  }

  /** `owns` is absent while instance metadata does not answer. */
  shouldClaim({ master, hearsStandby }: VrrpState, owns: boolean | undefined, now: number): boolean {
    // Metadata may lag at a transition, so it is believed only when the agent starts on a master.
    if (master && !this.#wasMaster) {
      this.#owed = this.#wasMaster === false || !owns;
      this.#notBefore = 0;
      this.#failures = 0;
    }
    this.#wasMaster = master;
    this.#standbySince = hearsStandby ? Math.min(this.#standbySince, now) : Number.POSITIVE_INFINITY;
    if (owns || !master) this.#confirmBy = Number.POSITIVE_INFINITY;
    if (owns === false && now >= this.#confirmBy) this.#owed = true;
    if (!master || now < this.#notBefore) return false;
    return this.#owed || (owns === false && (!this.#paired || now - this.#standbySince >= TIMING.sure));
  }

  claimed(now: number): void {
    this.#owed = false;
    this.#failures = 0;
    this.#notBefore = now + TIMING.move;
    this.#confirmBy = now + TIMING.confirmation;
  }

  failed(now: number): void {
    this.#notBefore = now + Math.min(TIMING.firstRetry * 2 ** this.#failures++, TIMING.lastRetry);
  }
}
