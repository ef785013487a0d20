import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../../../../errors.js";
import { LAB_FILE } from "./settings.js";

/** Does some work again and again, until the lab is told to stop or its folder is deleted. It logs each new fault. */
export async function repeat(work: () => Promise<void>, interval: number): Promise<void> {
  let last = "";
  while (existsSync(LAB_FILE.settings) && !existsSync(LAB_FILE.stopRequest)) {
    const fault = await work().then(() => "", messageOf);
    if (fault && fault !== last) console.error(fault);
    last = fault;
    await sleep(interval);
  }
}
