/** How a lab's namespaces are created and entered, and what its processes may not do. */
import { bundlePath } from "../../../tools/bundles.js";
import type { ProcessId } from "../../../tools/process-id.js";

type Namespace = "user" | "mnt" | "uts" | "ipc" | "net" | "pid" | "pid_for_children" | "cgroup";

/**
 * Returns a command prefix that enters a process's namespaces. The command fails once that process has exited, even if
 * its PID has been reused. With no namespaces, the prefix only changes to the process's directory in `/proc`.
 */
export function entering({ pid, started, boot }: ProcessId, ...namespaces: Namespace[]): string[] {
  return ["sh", bundlePath("enter.sh"), `${pid}.${started}.${boot}`, namespaces.join() || "none"];
}

/** Flags for `unshare`. Its command becomes PID 1, and is killed with all its descendants if `unshare` dies. */
export const NEW_MOUNT_AND_PID_NAMESPACES = ["--mount", "--pid", "--fork", "--kill-child", "--mount-proc"];

/** Capabilities that affect the whole host, and that nothing in a lab needs. */
export const WITHHELD_CAPABILITIES = [
  ...["sys_boot", "sys_module", "sys_time", "sys_rawio", "sys_tty_config", "sys_pacct", "syslog", "wake_alarm"],
  ...["block_suspend", "audit_control", "audit_read", "lease", "linux_immutable", "mac_admin", "mac_override"],
];

/** A command prefix that denies the withheld capabilities to the command and all its descendants. */
export const CONFINED = [
  "setpriv",
  `--bounding-set=${WITHHELD_CAPABILITIES.map((name) => `-${name}`)}`,
  "--inh-caps=-all",
];

/** A command prefix that stops a program on an edge machine from undoing the mounts that hide the host's files. */
export const WITHOUT_MOUNTS = ["setpriv", "--bounding-set=-sys_admin"];
