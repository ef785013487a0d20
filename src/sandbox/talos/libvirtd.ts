import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import type { TalosCluster } from "../../cluster/talos/model.js";
import { IMAGES_FOLDER } from "../../cluster/talos/names.js";
import type { RunOptions } from "../../engine/events.js";
import { KeelsonError } from "../../errors.js";
import { pool } from "../../render/talos/libvirt.js";
import { bundlePath } from "../../tools/bundles.js";
import { type Command, commandOf } from "../../tools/command.js";
import { readPool } from "../../tools/libvirt/survey.js";
import { Virsh } from "../../tools/libvirt/virsh.js";
import type { ProcessId } from "../../tools/process-id.js";
import { announcementOf } from "../labs/shared/announcement.js";
import { entering } from "../labs/shared/confinement.js";
import { holdLabLock } from "../labs/shared/lock/lock.js";
import { labsTurnedOff, missingPrograms, SYSTEM_PATH } from "../labs/shared/requirements.js";
import type { Services } from "../services.js";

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
  return labsTurnedOff() ?? (missing && `${missing.message}. ${missing.hint}`);
}

/** A real libvirtd, in network, mount and PID namespaces of its own. */
export class Libvirtd {
  readonly #services: Services;
  readonly #folder: string;
  #holder: ProcessId | undefined;

  constructor(services: Services, sandboxFolder: string) {
    this.#services = services;
    this.#folder = join(sandboxFolder, SERVICE);
  }

  /** Through the private `/run` of this very process. That of any other could have the user's own libvirtd. */
  readonly virsh: Command = async (args, options) => {
    if (!this.#holder) throw new KeelsonError("The sandbox's libvirtd does not run", "Run `keelson up --sandbox`.");
    const [program = "", ...first] = [
      ...entering(this.#holder),
      ...["virsh", "--quiet", "--connect=qemu+unix:///system?socket=/proc/self/cwd/root/run/libvirt/libvirt-sock"],
    ];
    return commandOf(program, { PATH: SYSTEM_PATH, HOME: this.#folder }, first, undefined, "virsh")(args, options);
  };

  /** Finds the one that an earlier command started. */
  async resume(): Promise<boolean> {
    this.#holder = (await announcementOf(this.#services, SERVICE))?.router;
    return this.#holder !== undefined;
  }

  /** It also gets the storage pool and the bridge that the file takes for granted. */
  async start({ name, libvirt, network }: TalosCluster, options: RunOptions): Promise<void> {
    const { signal } = options;
    await holdLabLock(this.#services, name, options);
    await mkdir(this.#folder, { recursive: true });
    const service = {
      program: process.execPath,
      args: [bundlePath("libvirt-lab.mjs")],
      tidies: true,
      cwd: this.#folder,
      env: { PATH: SYSTEM_PATH, BRIDGE: network.bridge ?? "" },
      ready: async () => ((await this.resume()) ? this.virsh(["version"]).catch(() => undefined) : undefined),
    };
    if (!(await this.resume())) await this.#services.start(SERVICE, service, signal);
    const virsh = new Virsh(this.virsh, this.#folder, signal);
    if (libvirt.storagePool && !(await readPool(virsh, libvirt.storagePool)))
      await virsh.give(pool(libvirt.storagePool, IMAGES_FOLDER), "pool-create");
  }
}
