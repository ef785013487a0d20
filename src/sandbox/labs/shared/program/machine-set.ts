import { readdir, rm } from "node:fs/promises";
import { join } from "node:path";
import type { Instance } from "./emulator.js";

/** What a machine has done on its own, as opposed to at the emulator's request. */
export type MachineEvent = "rebooted" | "shut-down";

/** The processes and namespaces that stand in for one EC2 instance. */
export interface Machine {
  /** Called on every pass while the instance is running. */
  poll(): Promise<MachineEvent | undefined>;
  /**
   * Takes the machine's link down, for a machine that would otherwise keep talking to its peers while it shuts down.
   */
  disconnect?(): Promise<void>;
  powerOff(): Promise<void>;
}

/** Starts a machine. Returns undefined for an instance that this lab does not run. */
export type PowerOn = (instance: Instance) => Promise<Machine | undefined>;

/** Keeps one machine running for each running instance. */
export class MachineSet {
  /** The ids of the machines that shut themselves down. The emulator terminates their instances. */
  readonly shutDown: string[] = [];
  readonly #machines = new Map<string, Machine>();
  readonly #disks: string;
  readonly #start: PowerOn;

  /** `disks` is the directory that holds each machine's disk, under its instance id. */
  constructor(disks: string, powerOn: PowerOn) {
    this.#disks = disks;
    this.#start = powerOn;
  }

  async reconcile(instances: readonly Instance[]): Promise<void> {
    const running = instances.filter((instance) => instance.running);
    // Power off first, because a new instance may reuse the address of an old one.
    await this.#powerOff([...this.#machines.keys()].filter((id) => !running.some((instance) => instance.id === id)));
    for (const id of await readdir(this.#disks).catch(() => [])) {
      const terminated = !instances.some((instance) => instance.id === id);
      if (terminated) await rm(join(this.#disks, id), { recursive: true, force: true });
    }
    for (const instance of running) {
      const machine = this.#machines.get(instance.id) ?? (await this.#powerOn(instance));
      const event = await machine?.poll();
      if (event === "shut-down") this.shutDown.push(instance.id);
      if (event === "rebooted") {
        await this.#powerOff([instance.id]);
        await this.#powerOn(instance);
      }
    }
  }

  /** Powers off every machine, newest first. */
  stop(): Promise<void> {
    return this.#powerOff([...this.#machines.keys()].reverse());
  }

  async #powerOn(instance: Instance): Promise<Machine | undefined> {
    const machine = await this.#start(instance);
    if (machine) this.#machines.set(instance.id, machine);
    return machine;
  }

  /** Disconnects all the machines, so that their peers see a sudden loss, and then shuts them down one at a time. */
  async #powerOff(ids: readonly string[]): Promise<void> {
    for (const id of ids) await this.#machines.get(id)?.disconnect?.();
    for (const id of ids) {
      await this.#machines.get(id)?.powerOff();
      this.#machines.delete(id);
    }
  }
}
