import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { appendFile, mkdir, open, readdir, readFile, rm, symlink, writeFile } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { BOOT_FAILED } from "../../../../cluster/names.js";
import { printYaml } from "../../../../format/yaml.js";
import { WITHHELD_CAPABILITIES } from "../../shared/confinement.js";
import { ADAPTATION } from "./adaptation.js";
import { type Cgroups, childCgroups, childOf, removeCgroups } from "./cgroups.js";
import { hostnameOf, type Instance } from "./emulator.js";
import { unplug } from "./routes.js";
import machine from "./scripts/machine.sh?raw";
import { LAB_FILE, MACHINE_ROOT_UID, type Settings } from "./settings.js";

/** `machine.sh` needs a few seconds at most. */
const STOP_TIMEOUT_MS = 20_000;

interface Boot {
  readonly process: ChildProcess;
  /** The router's end of its link. */
  readonly link: string;
  readonly exited: Promise<unknown>;
  /** Whether its end has been dealt with. */
  settled: boolean;
}

/** Keeps one machine running for each running instance. */
export class Hypervisor {
  /** The machines that powered themselves off. */
  readonly ended: string[] = [];
  readonly #cgroups: Cgroups;
  readonly #boots = new Map<string, Boot>();
  #links = 0;

  constructor(cgroups: Cgroups) {
    this.#cgroups = cgroups;
  }

  async reconcile(instances: readonly Instance[], settings: Settings): Promise<void> {
    // Ends come first: a new instance may have the address of an old one.
    await this.#powerOff([...this.#boots].filter(([id]) => !instances.some((one) => one.id === id && one.running)));
    for (const [id, boot] of this.#boots)
      if (boot.process.exitCode !== null && !boot.settled) await this.#settle(id, boot);
    for (const id of await readdir(dirname(LAB_FILE.disk("id"))).catch(() => [])) {
      if (!instances.some((instance) => instance.id === id))
        await rm(LAB_FILE.disk(id), { recursive: true, force: true });
    }
    for (const instance of instances) {
      if (!instance.running || this.#boots.has(instance.id)) continue;
      if (!existsSync(LAB_FILE.disk(instance.id))) await makeDisk(instance, settings);
      await this.#powerOn(instance);
    }
  }

  /** Stops every machine, the newest first. */
  stop(): Promise<void> {
    return this.#powerOff([...this.#boots].reverse());
  }

  async #settle(id: string, boot: Boot): Promise<void> {
    boot.settled = true;
    const status = boot.process.exitCode;
    if (existsSync(join(LAB_FILE.disk(id), "upper/lab-reboot"))) await this.#powerOff([[id, boot]]);
    else if (status === 0) this.ended.push(id);
    else {
      const last = (await readFile(LAB_FILE.console(id), "utf8")).trim().split("\n").at(-1);
      await appendFile(
        LAB_FILE.console(id),
        `\n${BOOT_FAILED}: the lab could not run it (status ${status}): ${last}\n`,
      );
    }
  }

  /** To the others they are lost at once, with no last word. Then each shuts down before the next begins to. */
  async #powerOff(machines: readonly (readonly [string, Boot])[]): Promise<void> {
    for (const [, { link }] of machines) await unplug(link);
    for (const [id, boot] of machines) {
      boot.process.stdin?.end();
      const stuck = setTimeout(() => boot.process.kill("SIGKILL"), STOP_TIMEOUT_MS);
      await boot.exited;
      clearTimeout(stuck);
      await removeCgroups(childOf(this.#cgroups, id));
      this.#boots.delete(id);
    }
  }

  async #powerOn({ id, address }: Instance): Promise<void> {
    const { folders, version } = await childCgroups(this.#cgroups, id);
    await mkdir(dirname(LAB_FILE.console(id)), { recursive: true });
    const console = await open(LAB_FILE.console(id), "a");
    const link = `machine${++this.#links}`;
    const env = {
      ...process.env,
      NAME: id,
      ADDRESS: address,
      LINK: link,
      ROOT_UID: String(MACHINE_ROOT_UID),
      WITHHELD_CAPABILITIES: WITHHELD_CAPABILITIES.map((name) => `CAP_${name.toUpperCase()}`).join(),
      CGROUPS: folders.join("\n"),
      SYSTEMD_NSPAWN_UNIFIED_HIERARCHY: String(version - 1),
    };
    const unshare = ["--mount", "--pid", "--fork", "--kill-child", "--mount-proc"];
    const child = spawn("unshare", [...unshare, "bash", "-c", machine], {
      cwd: LAB_FILE.disk(id),
      env,
      stdio: ["pipe", console.fd, console.fd],
    });
    child.stdin?.on("error", () => undefined);
    this.#boots.set(id, { process: child, link, exited: once(child, "exit"), settled: false });
    await console.close();
  }
}

async function makeDisk({ id, address, userData, edge }: Instance, { layers }: Settings): Promise<void> {
  const disk = LAB_FILE.disk(id);
  const seed = join(disk, "upper/var/lib/cloud/seed/nocloud");
  await mkdir(seed, { recursive: true });
  await writeFile(join(seed, "user-data"), Buffer.from(userData, "base64"));
  await writeFile(join(seed, "meta-data"), printYaml({ "instance-id": id, "local-hostname": hostnameOf(address) }));

  const bare = !edge && existsSync(LAB_FILE.bareRequest);
  if (bare) await rm(LAB_FILE.bareRequest);
  const stack = [resolve(ADAPTATION), ...(bare ? [] : [edge ? layers.edge : layers.baked]), layers.system];
  for (const [index, layer] of stack.entries()) await symlink(layer, join(disk, `lower${index}`));
}
