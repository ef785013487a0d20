/** How a lab's processes are entered, and what they may not do. */
import { bundlePath } from "../../../tools/bundles.js";
import type { ProcessId } from "../../../tools/process-id.js";

type Namespace = "user" | "mnt" | "uts" | "ipc" | "net" | "pid" | "pid_for_children" | "cgroup";

/**
 * What to put before a command to run it in a process's namespaces. It refuses once that process has ended, whoever has
 * its number by then. With no namespace, the command only starts in the process's directory in `/proc`.
 */
export function entering({ pid, started, boot }: ProcessId, ...namespaces: Namespace[]): string[] {
  return ["sh", bundlePath("enter.sh"), `${pid}.${started}.${boot}`, namespaces.join() || "none"];
}

/** Nothing in a lab needs these, and each acts on the whole computer. */
export const WITHHELD_CAPABILITIES = [
  ...["sys_boot", "sys_module", "sys_time", "sys_rawio", "sys_tty_config", "sys_pacct", "syslog", "wake_alarm"],
  ...["block_suspend", "audit_control", "audit_read", "lease", "linux_immutable", "mac_admin", "mac_override"],
];

/** What to put before a command so that neither it nor anything that it starts can have those. */
export const CONFINED = [
  "setpriv",
  `--bounding-set=${WITHHELD_CAPABILITIES.map((name) => `-${name}`)}`,
  "--inh-caps=-all",
];

/** The same for a program on an edge's machine, which could otherwise uncover what its mounts hide. */
export const WITHOUT_MOUNTS = ["setpriv", "--bounding-set=-sys_admin"];
