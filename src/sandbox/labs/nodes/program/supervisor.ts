import { once } from "node:events";
import { rm } from "node:fs/promises";
import type { AddressInfo } from "node:net";
import { relayToSocket } from "../../shared/program/relay.js";
import { superviseReconciler } from "../../shared/program/supervisor.js";
import { LAB_FILE } from "../../shared/settings.js";
import { createCgroups, removeCgroups } from "./cgroups.js";
import prepareRouter from "./scripts/prepare-router.sh?raw";

/**
 * Adds what the node lab needs to the shared supervisor: cgroups, and a loopback port that leads to the API's load
 * balancer. `scoped` is true when systemd has started this process in a delegated scope.
 */
export async function runSupervisor(scoped: boolean): Promise<void> {
  await rm(LAB_FILE.api, { force: true });
  const api = relayToSocket(LAB_FILE.api).listen(0, "127.0.0.1");
  await once(api, "listening");

  const cgroups = await createCgroups(".", scoped);
  const options = { apiPort: (api.address() as AddressInfo).port, env: { CGROUPS: cgroups.folders.join("\n") } };
  await superviseReconciler(options, ["bash", "-c", prepareRouter, "prepare-router"]);
  await removeCgroups(cgroups);
}
