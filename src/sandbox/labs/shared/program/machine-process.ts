import { type ChildProcess, type IOType, spawn } from "node:child_process";
import { once } from "node:events";
import type { Environment } from "../../../../tools/folders.js";
import { NEW_MOUNT_AND_PID_NAMESPACES } from "../confinement.js";
import { LAB_FILE } from "../settings.js";

export interface MachineScript {
  /** Runs as PID 1 in the machine's disk directory. It must shut the machine down when its standard input closes. */
  readonly script: string;
  /** Whether the script gets a new network namespace, or starts in the router's. */
  readonly ownNetwork: boolean;
  readonly env: Environment;
  /** Standard output, standard error and any further descriptors. */
  readonly outputs: readonly (IOType | number)[];
  /** How long a shutdown may take before the machine is killed. */
  readonly stopTimeoutMs: number;
}

let links = 0;

/** The process that holds one machine's namespaces. */
export class MachineProcess {
  /** The name of the router's end of the machine's veth pair. The script receives it as `LINK`. */
  readonly link = `machine${++links}`;
  readonly child: ChildProcess;
  readonly exited: Promise<unknown>;
  readonly #stopTimeoutMs: number;

  constructor(id: string, { script, ownNetwork, env, outputs, stopTimeoutMs }: MachineScript) {
    const namespaces = [...(ownNetwork ? ["--net"] : []), ...NEW_MOUNT_AND_PID_NAMESPACES];
    this.child = spawn("unshare", [...namespaces, "bash", "-c", script], {
      cwd: LAB_FILE.disk(id),
      env: { ...process.env, ...env, LINK: this.link },
      stdio: ["pipe", ...outputs],
    });
    this.child.stdin?.on("error", () => undefined);
    this.exited = once(this.child, "exit");
    this.#stopTimeoutMs = stopTimeoutMs;
  }

  /** Asks the script to shut the machine down, and waits until it has exited. */
  async stop(): Promise<void> {
    this.child.stdin?.end();
    const timeout = setTimeout(() => this.child.kill("SIGKILL"), this.#stopTimeoutMs);
    await this.exited;
    clearTimeout(timeout);
  }
}
