import { readFileSync } from "node:fs";
import { readFile, rm } from "node:fs/promises";
import { connect, createServer } from "node:net";
import { launch } from "../../tools/launch.js";
import { splice } from "../lab/relay.js";
import { LAB_ADDRESS, LAB_FILE } from "../lab/settings.js";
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
  const lab = launch(
    "unshare",
    [...unshare, "bash", "-c", enter, "enter", process.execPath, process.argv[1] ?? "", "inside"],
    {
      cwd: ".",
      env: { ...process.env, LAB_ADDRESS },
      log: "inside.log",
      orphanSignal: "KILL",
    },
  );
  console.log(JSON.stringify({ pid: lab.id.pid }));
  await lab.exited;
  console.log(await readFile("inside.log", "utf8").catch(() => ""));
}
