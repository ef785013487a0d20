import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../../../../errors.js";
import { LAB_FILE } from "../settings.js";

/** Repeats `work` until the lab is asked to stop or its directory is deleted. An error that recurs is logged once. */
export async function repeatUntilStopped(work: () => Promise<void>, intervalMs: number): Promise<void> {
  let previous = "";
  while (existsSync(LAB_FILE.settings) && !existsSync(LAB_FILE.stopRequest)) {
    const error = await work().then(() => "", messageOf);
    if (error && error !== previous) console.error(error);
    previous = error;
    await sleep(intervalMs);
  }
}
