import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../../errors.js";

/** Does some work again and again for as long as that is wanted, and logs each new fault. */
export async function repeat(work: () => Promise<void>, interval: number, wanted: () => boolean): Promise<void> {
  let last = "";
  while (wanted()) {
    const fault = await work().then(() => "", messageOf);
    if (fault && fault !== last) console.error(fault);
    last = fault;
    await sleep(interval);
  }
}
