import { stripVTControlCharacters } from "node:util";
import type { AwsCluster } from "../../cluster/model.js";
import { BOOT_FAILED } from "../../cluster/names.js";
import type { AwsWorld } from "../../engine/world.js";
import { messageOf } from "../../errors.js";
import type { Machine } from "../../tools/aws/instances.js";
import { describeMachine } from "./instances.js";

const LOG_LINES = 25;

export async function readBootLog(world: AwsWorld, cluster: AwsCluster, { id }: Machine): Promise<string[]> {
  const log = await world.machines
    .bootLog(cluster, id)
    .catch((error: unknown) => `(It could not be read: ${messageOf(error)})`);
  return stripVTControlCharacters(log)
    .split(/[\r\n]+/)
    .filter((line) => line.trim() !== "");
}

/** The lines that lead up to the script's last word, without the noise that cloud-init adds after it. */
export async function excerptOfBootLog(world: AwsWorld, cluster: AwsCluster, machine: Machine): Promise<string> {
  const lines = await readBootLog(world, cluster, machine);
  const end = lines.findIndex((line) => line.includes(BOOT_FAILED)) + 1 || lines.length;
  // What came before a failed `postBoot` step went well.
  const step = lines.slice(0, end).findLastIndex((line) => line.includes("keelson: running postBoot step"));
  const shown = lines.slice(Math.max(0, step, end - LOG_LINES), end).map((line) => `  | ${line}`);
  return `The boot log of ${describeMachine(machine)}${shown.length > 0 ? `:\n${shown.join("\n")}` : " is empty."}`;
}
