import { relayToHost } from "../../shared/program/relay.js";
import { readSettings } from "../../shared/program/state.js";
import { superviseReconciler } from "../../shared/program/supervisor.js";
import { LAB_FILE } from "../../shared/settings.js";
import type { EdgeSettings } from "./settings.js";

/**
 * Adds what the edge lab needs to the shared supervisor: a user namespace, and a socket that leads to the API server.
 */
export async function runSupervisor(): Promise<void> {
  await relayToHost(LAB_FILE.api, () => readSettings<EdgeSettings>().apiPort);
  await superviseReconciler({ rootless: true });
}
