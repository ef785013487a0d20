import type { Change } from "../../../engine/events.js";
import type { Run } from "../../../engine/run.js";
import type { TofuMessage } from "../../../tools/tofu.js";
import { counted, listOf } from "../../../words.js";

const DONE: Readonly<Record<string, string | undefined>> = { create: "Created", update: "Updated", delete: "Deleted" };
const NAMED_AT_MOST = 3;

/** Gives a listener that turns the messages of `tofu apply` into events. */
export function reportApply(run: Run, changes: readonly Change[]): (message: TofuMessage) => void {
  const total = changes.reduce((sum, { action }) => sum + (action === "replace" ? 2 : Number(action !== "adopt")), 0);
  const underWay = new Set<string>();
  let done = 0;
  return ({ type, hook }) => {
    const verb = DONE[hook?.action ?? ""];
    if (!hook || !verb) return;
    const address = hook.resource.addr;
    if (type === "apply_start") underWay.add(address);
    if (type === "apply_complete" || type === "apply_errored") underWay.delete(address);
    if (type === "apply_complete") run.progress(`${verb} ${address} (${++done} of ${total})`);
    const names = [...underWay].slice(0, NAMED_AT_MOST);
    if (underWay.size > NAMED_AT_MOST) names.push(counted(underWay.size - NAMED_AT_MOST, "other"));
    if (underWay.size > 0) run.waiting(`Waiting for ${listOf(names)}`);
  };
}
