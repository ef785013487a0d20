/**
 * The entry point of the bundle that holds the lab lock for one sandbox. Arguments: `NAME HOLDER_JSON`. Prints `held`
 * if it got the lock, and `taken` if another process has it. After SIGTERM, or after the sandbox is deleted, it keeps
 * the lock until that sandbox's labs have stopped.
 */
import { once } from "node:events";
import { existsSync } from "node:fs";
import { createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { hasCode } from "../../../../errors.js";
import { isRunning, type ProcessId } from "../../../../tools/process-id.js";
import { Services } from "../../../services.js";
import { LAB_SERVICES } from "../settings.js";
import { type LockHolder, lockAddress } from "./protocol.js";

const [name = "", holder = ""] = process.argv.slice(2);
const { folder } = JSON.parse(holder) as LockHolder;
let wanted = true;
process.on("SIGTERM", () => {
  wanted = false;
});

const server = createServer((client) => client.on("error", () => undefined).end(holder));
const outcome = await once(server.listen(lockAddress(name)), "listening").then(
  () => "held",
  (error: unknown) => (hasCode(error, "EADDRINUSE") ? "taken" : Promise.reject(error)),
);
console.log(outcome);

const services = new Services(folder, true);
// Kept in memory, because the files that identify the labs are deleted with the sandbox's directory.
const labs = new Map<string, ProcessId>();
do {
  await sleep(200);
  for (const service of LAB_SERVICES) {
    const id = await services.idOf(service);
    if (id) labs.set(service, id);
  }
} while ((wanted && existsSync("lab-lock.json")) || [...labs.values()].some(isRunning));
process.exit();
