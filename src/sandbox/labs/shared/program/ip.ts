import { execFile } from "node:child_process";
import { promisify } from "node:util";

/** Runs iproute2's `ip` in the current network namespace, and returns its output. */
export async function ip(...args: string[]): Promise<string> {
  return (await promisify(execFile)("ip", args)).stdout;
}
