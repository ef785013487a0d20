import { once } from "node:events";
import { readFile, rm } from "node:fs/promises";
import { type AddressInfo, connect, createServer } from "node:net";
import { CONFINED } from "../../shared/confinement.js";
import { superviseNamespaces } from "../../shared/supervise.js";
import { createCgroups, removeCgroups } from "./cgroups.js";
import { splice } from "./relay.js";
import enter from "./scripts/enter.sh?raw";
import { LAB_ADDRESS, LAB_FILE, type Settings } from "./settings.js";

/**
 * Holds the lab's namespaces and cgroups, and is its only link with the host: one loopback port leads to the API's
 * balancer, and one socket leads to the emulator. `scoped` says that systemd gave it a cgroup of its own.
 */
export async function runKeeper(scoped: boolean): Promise<void> {
  const { cloudPort } = JSON.parse(await readFile(LAB_FILE.settings, "utf8")) as Settings;
  await Promise.all([LAB_FILE.api, LAB_FILE.cloud].map((socket) => rm(socket, { force: true })));
  createServer((client) => splice(client, connect(cloudPort, "127.0.0.1"))).listen(LAB_FILE.cloud);
  const api = createServer((client) => splice(client, connect(LAB_FILE.api))).listen(0, "127.0.0.1");
  await once(api, "listening");

  const cgroups = await createCgroups(".", scoped);
  const unshare = ["--mount", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"];
  const inside = [process.execPath, process.argv[1] ?? "", "inside"];
  await superviseNamespaces(
    [...unshare, ...CONFINED, "bash", "-c", enter, "enter", ...inside],
    { LAB_ADDRESS, CGROUPS: cgroups.folders.join("\n") },
    { apiPort: (api.address() as AddressInfo).port },
  );
  await removeCgroups(cgroups);
}
