import { spawn } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { HelperProcess, Probe } from "../src/sandbox/drills/edge/traffic.js";
import { CONFINED, entering, NEW_MOUNT_AND_PID_NAMESPACES } from "../src/sandbox/labs/shared/confinement.js";
import { CLEAN_ENV, runOn } from "../src/sandbox/labs/shared/network.js";
import { identify } from "../src/tools/process-id.js";
import script from "./stock.sh?raw";

export const STOCK_FAULTS = {
  lost: "ip link set dev a down",
  killed: "kill -KILL $(cat /run/a.pid)",
  switchover: "kill $(cat /run/a.keepalived)",
};

/**
 * Starts a stock pair, injects one fault, and returns the outage in milliseconds. The caller must hold the lab lock.
 */
export async function stockOutage(fault: string): Promise<number> {
  const unshare = ["--net", ...NEW_MOUNT_AND_PID_NAMESPACES];
  const lab = spawn("unshare", [...unshare, ...CONFINED, "bash", "--norc", "-c", script], {
    env: CLEAN_ENV.env,
    stdio: ["pipe", "pipe", "inherit"],
  });
  await Promise.race([once(lab.stdout, "data"), once(lab, "exit")]);
  if (lab.exitCode !== null) throw new Error("The stock pair did not start");
  const holder = identify(lab.pid ?? -1);
  const router = entering(holder, "net");
  const inside = entering(holder, "net", "mnt", "pid_for_children");
  const backend = new HelperProcess(router, "backend", 8080, 8080, "10.77.0.1");
  const probe = new Probe(router, "tcp", "10.77.0.100", 80);
  try {
    // Wait for the VRRP election, and then for a random point in the one-second advert interval.
    await sleep(6000 + Math.random() * 1000);
    if (!(await runOn(inside, ["ip", "-netns", "a", "address"])).includes("10.77.0.100"))
      throw new Error("Machine a of the stock pair did not become the master");
    await probe.read();
    await runOn(inside, ["sh", "-c", fault]);
    const { outageMs, sinceAnswerMs } = await probe.after(7000);
    if (sinceAnswerMs > 100) throw new Error("The stock pair did not fail over");
    return outageMs;
  } finally {
    await Promise.all([probe.stop(), backend.stop()]);
    lab.stdin.end("\n");
  }
}
