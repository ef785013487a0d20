import type { Change } from "../../../engine/events.js";
import type { Run } from "../../../engine/run.js";
import { KeelsonError } from "../../../errors.js";
import type { Tofu } from "../../../tools/tofu.js";
import { counted, listOf } from "../../../words.js";
import { makePlan } from "./read-plan.js";

const DONE: Readonly<Record<string, string | undefined>> = { create: "Created", update: "Updated", delete: "Deleted" };
const NAMED_AT_ONCE = 3;

/** Applies the saved plan, and reports OpenTofu's progress. */
export async function applyPlan(run: Run, tofu: Tofu, changes: readonly Change[]): Promise<void> {
  const total = changes.reduce((sum, { action }) => sum + (action === "replace" ? 2 : Number(action !== "adopt")), 0);
  const underWay = new Set<string>();
  let done = 0;
  await tofu.apply(({ type, hook }) => {
    const verb = DONE[hook?.action ?? ""];
    if (!hook || !verb) return;
    const address = hook.resource.addr;
    if (type === "apply_start") underWay.add(address);
    if (type === "apply_complete" || type === "apply_errored") underWay.delete(address);
    if (type === "apply_complete")
      run.emit({ type: "progress", message: `${verb} ${address} (${++done} of ${total})` });
    const names = [...underWay].slice(0, NAMED_AT_ONCE);
    if (underWay.size > NAMED_AT_ONCE) names.push(counted(underWay.size - NAMED_AT_ONCE, "other"));
    if (underWay.size > 0) run.emit({ type: "waiting", message: `Waiting for ${listOf(names)}` });
  });
}

/** Applies what was shown, holding some resources back until they are released. Each stage is a saved plan. */
export class Stages {
  readonly #run: Run;
  readonly #tofu: Tofu;
  readonly #shown: readonly Change[];
  readonly #held: Set<string>;

  constructor(run: Run, tofu: Tofu, shown: readonly Change[], held: Iterable<string>) {
    this.#run = run;
    this.#tofu = tofu;
    this.#shown = shown;
    this.#held = new Set(held);
  }

  /** With nothing held back, this is the very plan that was shown, unless the world has moved on since: it is `stale`. */
  first(stale: boolean): Promise<void> {
    return this.#held.size === 0 && !stale ? applyPlan(this.#run, this.#tofu, this.#shown) : this.#next();
  }

  release(...addresses: string[]): Promise<void> {
    for (const address of addresses) this.#held.delete(address);
    return this.#next();
  }

  /** Ahead of the rest, whose saved plan is then stale. */
  only(addresses: readonly string[]): Promise<void> {
    return this.#next(addresses.map((address) => `-target=${address}`));
  }

  async #next(flags = [...this.#held].map((address) => `-exclude=${address}`)): Promise<void> {
    const { changed, changes } = await makePlan(this.#tofu, flags);
    const beyond = changes.filter(
      ({ address, action }) =>
        !this.#shown.some((one) => one.address === address && [action, "replace"].includes(one.action)),
    );
    if (beyond.length > 0) {
      const names = listOf(beyond.map(({ action, address }) => `${action} ${address}`));
      throw new KeelsonError(`The next stage would also ${names}, which was not shown`, "Run `keelson up` again.");
    }
    if (changed) await applyPlan(this.#run, this.#tofu, changes);
  }
}

/** `3 to create, 1 to update` */
export function summarise(changes: readonly Change[]): string {
  const counts = (["adopt", "create", "update", "replace", "delete"] as const).flatMap((action) => {
    const count = changes.filter((change) => change.action === action).length;
    return count > 0 ? [`${count} to ${action}`] : [];
  });
  return counts.join(", ") || "no changes";
}
