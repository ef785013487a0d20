import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { hostSkipReason } from "../../src/sandbox/labs/nodes/requirements.js";

/** Skips a test on a machine that cannot boot nodes. In CI that is a failure. */
export function needsLab(context) {
  const skipReason = hostSkipReason();
  if (skipReason && process.env.CI) throw skipReason;
  if (skipReason) context.skip(skipReason.message);
}

/** What the kubelet, kube-proxy, systemd or the user data would change if it reached the host. */
const SETTINGS = [
  ...["vm/overcommit_memory", "vm/panic_on_oom", "vm/max_map_count", "fs/inotify/max_user_watches", "fs/file-max"],
  ...["kernel/panic", "kernel/panic_on_oops", "kernel/keys/root_maxkeys", "kernel/core_pattern", "kernel/hostname"],
  ...["net/ipv4/ip_forward", "net/netfilter/nf_conntrack_max"],
].filter((name) => existsSync(`/proc/sys/${name}`));

export function hostSettings() {
  return {
    ...Object.fromEntries(SETTINGS.map((name) => [name, readFileSync(`/proc/sys/${name}`, "utf8")])),
    mounts: readFileSync("/proc/self/mounts", "utf8"),
    links: JSON.parse(execFileSync("ip", ["-json", "link"]).toString()).map(({ ifname }) => ifname),
  };
}

/** The folders of a sandbox's cgroups. */
export function cgroupsOf(sandboxFolder) {
  return JSON.parse(readFileSync(join(sandboxFolder, "lab/cgroups.json"), "utf8")).folders;
}

/** A script that says what root on a machine may do. It only asks, and writes to nothing. */
export const CONFINEMENT = `sed -n 's/^CapBnd:\\s*//p' /proc/self/status
for path in /proc/sysrq-trigger /proc/sys/kernel/core_pattern /proc/sys/kernel/modprobe /sys/power/state \\
  /dev/watchdog /dev/mem $(find /dev -type b); do
  [[ ! -w $path ]] || echo "$path"
done`;

/** By their numbers in capabilities(7). */
const DANGEROUS = { sys_module: 16n, sys_rawio: 17n, sys_boot: 22n, sys_time: 25n };

/** Takes what `CONFINEMENT` printed. */
export function expectConfined(said) {
  const [mask, ...writable] = said.trim().split("\n");
  const held = Object.entries(DANGEROUS).flatMap(([name, bit]) => ((BigInt(`0x${mask}`) >> bit) & 1n ? [name] : []));
  expect({ held, writable }).toEqual({ held: [], writable: [] });
}
