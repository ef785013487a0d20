import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import type { TalosCluster } from "../../cluster/talos/model.js";
import { IMAGES_FOLDER } from "../../cluster/talos/names.js";
import { pool } from "../../render/talos/libvirt.js";
import { type Command, commandOf } from "../../tools/command.js";
import { readPool } from "../../tools/libvirt/survey.js";
import { Virsh } from "../../tools/libvirt/virsh.js";
import { missingPrograms, SYSTEM_PATH } from "../nodes/requirements.js";
import type { Services } from "../services.js";
import script from "./libvirtd.sh?raw";

const SERVICE = "libvirtd";

/** Each program, and the packages that have it on Debian and Ubuntu. */
const PROGRAMS = {
  libvirtd: "libvirt-daemon libvirt-daemon-driver-qemu",
  virsh: "libvirt-clients",
  "qemu-system-x86_64": "qemu-system-x86 ovmf",
  "qemu-img": "qemu-utils",
  dnsmasq: "dnsmasq-base",
  iptables: "iptables",
  ip: "iproute2",
};

/** Why this computer cannot run a private libvirtd, if it cannot. */
export function libvirtObstacle(): string | undefined {
  if (process.platform !== "linux" || process.geteuid?.() !== 0) return "A private libvirtd needs Linux and root";
  const missing = missingPrograms("A private libvirtd", PROGRAMS);
  return missing && `${missing.message}. ${missing.hint}`;
}

/** A real libvirtd, in network, mount and PID namespaces of its own. */
export class Libvirtd {
  readonly #services: Services;
  readonly #folder: string;
  #pid: string | undefined;

  constructor(services: Services, sandboxFolder: string) {
    this.#services = services;
    this.#folder = join(sandboxFolder, SERVICE);
  }

  readonly virsh: Command = (args, options) => {
    const uri = `qemu+unix:///system?socket=/proc/${this.#pid}/root/run/libvirt/libvirt-sock`;
    return commandOf("virsh", { PATH: SYSTEM_PATH, HOME: this.#folder }, ["--quiet", `--connect=${uri}`])(
      args,
      options,
    );
  };

  /** Finds the one that an earlier command started. */
  async resume(): Promise<boolean> {
    if (!(await this.#services.isRunning(SERVICE))) return false;
    this.#pid = /^\d+/.exec(await this.#services.log(SERVICE))?.[0];
    return true;
  }

  /** It also gets the storage pool and the bridge that the file takes for granted. */
  async start({ libvirt, network }: TalosCluster, signal: AbortSignal | undefined): Promise<void> {
    await mkdir(this.#folder, { recursive: true });
    const unshare = "unshare --net --mount --pid --fork --kill-child --mount-proc";
    const ready = (log: string): Promise<string | undefined> => {
      this.#pid = /^\d+/.exec(log)?.[0];
      return this.virsh(["version"]).catch(() => undefined);
    };
    const args = ["-c", `echo $$; exec ${unshare} bash -c "$0"`, script];
    const env = { PATH: SYSTEM_PATH, BRIDGE: network.bridge ?? "" };
    if (!(await this.resume()))
      await this.#services.start(SERVICE, { program: "/bin/sh", args, cwd: this.#folder, env, ready }, signal);
    const virsh = new Virsh(this.virsh, this.#folder, signal);
    if (libvirt.storagePool && !(await readPool(virsh, libvirt.storagePool)))
      await virsh.give(pool(libvirt.storagePool, IMAGES_FOLDER), "pool-create");
  }
}
