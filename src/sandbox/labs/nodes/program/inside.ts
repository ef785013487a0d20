import { readFile } from "node:fs/promises";
import { writeAdaptation } from "./adaptation.js";
import { ApiBalancer } from "./balancer.js";
import { recordedCgroups } from "./cgroups.js";
import { Controllers } from "./controllers.js";
import { serveNames } from "./dns.js";
import { look, type View } from "./emulator.js";
import { Hypervisor } from "./hypervisor.js";
import { serveMetadata } from "./metadata.js";
import { repeat } from "./repeat.js";
import { routeSecondaries } from "./routes.js";
import { LAB_FILE, type Settings } from "./settings.js";
import { Web } from "./web.js";

const INTERVAL = 1000;

/** What the lab's servers answer from. */
export interface Present {
  settings: Settings;
  view: View;
}

const readSettings = async (): Promise<Settings> => JSON.parse(await readFile(LAB_FILE.settings, "utf8")) as Settings;

/** Plays EC2, the VPC and the cluster's missing controllers, for as long as the lab is wanted. */
export async function runInside(): Promise<void> {
  const present: Present = { settings: await readSettings(), view: { instances: [], balancers: [], kubeconfig: null } };
  const cgroups = await recordedCgroups(".");
  if (!cgroups) return;
  await writeAdaptation(present.settings);
  serveNames(present);
  serveMetadata(present);
  const web = new Web(present);
  const hypervisor = new Hypervisor(cgroups);
  const controllers = new Controllers(present);
  const balancer = new ApiBalancer();

  const machines = async (): Promise<void> => {
    present.settings = await readSettings();
    const { region, adminParameter } = present.settings;
    present.view = await look({ region, adminParameter, ended: hypervisor.ended });
    web.listen();
    balancer.follow(present.view);
    await hypervisor.reconcile(present.view.instances, present.settings);
    await routeSecondaries(present.view.instances);
  };
  void repeat(() => controllers.reconcile(), INTERVAL);
  await repeat(machines, INTERVAL);
  await hypervisor.stop();
}
