/**
 * Holds the lab lock for one sandbox, bundled by itself: `NAME HOLDER_JSON`. It prints `held` or `taken`. When it is told
 * to end, or the sandbox is deleted, it still holds the lock until that sandbox's labs have stopped.
 */
import { once } from "node:events";
import { existsSync } from "node:fs";
import { createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { hasCode } from "../../../../errors.js";
import { isRunning, type ProcessId } from "../../../../tools/process-id.js";
import { Services } from "../../../services.js";
import { type LockHolder, lockAddress } from "./protocol.js";

/** The services of a sandbox that are labs. */
const LAB_SERVICES = ["lab", "edge-lab", "libvirtd"];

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
// Remembered, because their files go with the folder.
const labs = new Map<string, ProcessId>();
do {
  await sleep(200);
  for (const service of LAB_SERVICES) {
    const id = await services.idOf(service);
    if (id) labs.set(service, id);
  }
} while ((wanted && existsSync("lab-lock.json")) || [...labs.values()].some(isRunning));
process.exit();
