import { rm } from "node:fs/promises";
import { join } from "node:path";
import { readMachine } from "./machine.js";
import { storeProxyConfig } from "./proxy/config.js";
import { messageOf } from "./support.js";

/** Validates a base64-encoded base configuration with this instance's HAProxy. Returns the errors, or "" if valid. */
export async function checkConfig(encoded: string): Promise<string> {
  const machine = readMachine();
  const trial = {
    ...machine,
    haproxy: Buffer.from(encoded, "base64").toString(),
    proxyConfig: join(machine.stateFolder, "trial.cfg"),
  };
  const sample = { protocol: "tcp", port: 1, backends: [] } as const;
  const errors = await storeProxyConfig(trial, [sample], true).then(() => "", messageOf);
  await rm(trial.proxyConfig, { force: true });
  return errors;
}
