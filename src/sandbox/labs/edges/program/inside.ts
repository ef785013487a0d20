import { execFile } from "node:child_process";
import { readdir, rm } from "node:fs/promises";
import { connect, createServer } from "node:net";
import { dirname } from "node:path";
import { promisify } from "node:util";
import { EKS_API_PORT } from "../../../../catalog/eks.js";
import { API_PORT } from "../../../../catalog/kubernetes.js";
import { type Instance, look } from "../../nodes/program/emulator.js";
import { serveMetadata } from "../../nodes/program/metadata.js";
import { splice } from "../../nodes/program/relay.js";
import { repeat } from "../../nodes/program/repeat.js";
import { LAB_ADDRESS, LAB_FILE } from "../../nodes/program/settings.js";
import { readSettings } from "./keeper.js";
import { EdgeMachine } from "./machine.js";
import { AWS_PORT, EDGE_FILE } from "./settings.js";

const INTERVAL = 200;

/** Plays the VPC and EC2 for the edges' instances, for as long as the lab is wanted. */
export async function runInside(): Promise<void> {
  const present = { settings: readSettings(), view: { instances: [] as readonly Instance[] } };
  serveMetadata(present);
  for (const [port, socket] of [
    [AWS_PORT, LAB_FILE.cloud],
    [API_PORT, LAB_FILE.api],
    [EKS_API_PORT, LAB_FILE.api],
  ] as const)
    createServer((client) => splice(client, connect(socket))).listen(port, LAB_ADDRESS);
  console.log("listening");

  const machines = new Map<string, EdgeMachine>();
  const bridges = new Map<string, string>();
  const bridgeFor = async (router: string): Promise<string> => {
    const name = bridges.get(router) ?? `subnet${bridges.size}`;
    const commands = [
      // Without an address of its own it takes that of a port, and changes it when that machine is lost.
      ["link", "add", name, "address", "02:00:00:00:00:01", "up", "type", "bridge"],
      ["address", "add", router, "dev", name],
    ];
    if (!bridges.has(router)) for (const command of commands) await promisify(execFile)("ip", command);
    bridges.set(router, name);
    return name;
  };

  const reconcile = async (): Promise<void> => {
    present.settings = readSettings();
    present.view = await look({ region: present.settings.region, adminParameter: "", ended: [] });
    const { instances } = present.view;
    for (const [id, machine] of machines) {
      if (instances.some((instance) => instance.id === id && instance.running)) continue;
      await machine.powerOff();
      machines.delete(id);
    }
    for (const id of await readdir(dirname(EDGE_FILE.disk("id"))).catch(() => []))
      if (!instances.some((instance) => instance.id === id)) await rm(EDGE_FILE.disk(id), { recursive: true });
    for (const instance of instances.filter(({ running }) => running)) {
      const { router, keys } = present.settings.edges[instance.edge?.name ?? ""] ?? {};
      const key = keys?.[instance.edge?.side ?? ""];
      if (!router || !key) continue;
      const machine =
        machines.get(instance.id) ?? (await EdgeMachine.powerOn(instance, router, await bridgeFor(router)));
      machines.set(instance.id, machine);
      await machine.setUp(present.settings.bucket, key);
    }
  };
  await repeat(reconcile, INTERVAL);
  for (const machine of [...machines.values()].reverse()) await machine.powerOff();
}
