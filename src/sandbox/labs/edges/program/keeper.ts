import { readFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { connect, createServer } from "node:net";
import { splice } from "../../nodes/program/relay.js";
import { LAB_ADDRESS, LAB_FILE } from "../../nodes/program/settings.js";
import { CONFINED } from "../../shared/confinement.js";
import { superviseNamespaces } from "../../shared/supervise.js";
import enter from "./enter.sh?raw";
import { EDGE_FILE, type EdgeSettings } from "./settings.js";

export const readSettings = (): EdgeSettings => JSON.parse(readFileSync(EDGE_FILE.settings, "utf8")) as EdgeSettings;

/** Holds the edge lab's namespaces, and is its only link with the host: sockets to the emulator and the API server. */
export async function runKeeper(): Promise<void> {
  for (const [socket, port] of [
    [LAB_FILE.cloud, "cloudPort"],
    [LAB_FILE.api, "apiPort"],
  ] as const) {
    await rm(socket, { force: true });
    createServer((client) => splice(client, connect(readSettings()[port], "127.0.0.1"))).listen(socket);
  }
  const unshare = ["--user", "--map-root-user", "--mount", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"];
  const inside = [process.execPath, process.argv[1] ?? "", "inside"];
  await superviseNamespaces([...unshare, ...CONFINED, "bash", "-c", enter, "enter", ...inside], { LAB_ADDRESS });
}
