/** What the in-memory worlds share: a clock, a store, a log of side effects, and a process that can be killed. */
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Workloads } from "../../../src/kubernetes/workloads.js";
import { folderWith } from "../project.js";

export class Killed extends Error {}

/** A linear congruential generator. It gives a function that draws a whole number below its argument. */
export function seeded(seed) {
  let value = seed;
  return (below) => {
    value = (Math.imul(value, 1664525) + 1013904223) >>> 0;
    return Math.floor((value / 2 ** 32) * below);
  };
}

class WorkloadsWithoutCharts extends Workloads {
  obtainCharts = async () => ({ found: new Map() });
}

const RUN_LOCK = "run-lock.json";

export class Simulation {
  /** Everything that outlives a process, as plain data. */
  state = { now: 0, files: {} };
  /** The side effects of the current run, in order. */
  effects = [];
  /** What a real cluster would not have survived, or a user would not have allowed. */
  violations = [];
  folder = folderWith();
  lockFile = join(this.folder, "cluster.lock");
  #allowedEffects = Infinity;
  #dead = false;
  #confirmed = false;

  constructor(seed) {
    this.draw = seeded(seed);
  }

  /** Lets the world move on by itself. */
  tick() {}

  forbid(condition, message) {
    if (condition) this.violations.push(`${message} (after ${this.effects.at(-1)})`);
  }

  /** A killed process makes no further call. */
  look(read) {
    if (this.#dead) throw new Killed();
    return read();
  }

  effect(name, change) {
    this.#dead ||= this.#allowedEffects === 0;
    return this.look(() => {
      this.forbid(!this.#confirmed, `${name} came before the plan was confirmed`);
      this.effects.push(name);
      const result = change();
      this.#dead = this.effects.length >= this.#allowedEffects;
      return this.look(() => result);
    });
  }

  /** Runs an operation as a new process, which is killed after `allowedEffects` side effects. */
  async run(operation, project, options = {}, allowedEffects = Infinity) {
    const lockFile = this.#lockText();
    [this.effects, this.#allowedEffects, this.#dead, this.#confirmed] = [[], allowedEffects, false, false];
    delete this.state.files[RUN_LOCK];
    const confirm = (plan) => {
      this.forbid(this.#lockText() !== lockFile, "The lock file was written before the plan was confirmed");
      this.#confirmed = options.confirm?.(plan) ?? true;
      return this.#confirmed;
    };
    // An operation that asks nothing is its own confirmation, and so is an empty plan.
    this.#confirmed = operation.name === "backup";
    const onEvent = ({ plan }) => {
      this.#confirmed ||= plan?.changed === false;
    };
    return operation(project, { world: this.world, timeoutSeconds: 600, ...options, confirm, onEvent });
  }

  /** Gives a function that puts the world back as it is now. */
  checkpoint() {
    const [state, lock] = [structuredClone(this.state), this.#lockText()];
    return () => {
      this.state = structuredClone(state);
      if (lock === undefined) rmSync(this.lockFile, { force: true });
      else writeFileSync(this.lockFile, lock);
    };
  }

  wait(milliseconds) {
    for (const end = this.state.now + milliseconds; this.state.now < end; this.tick()) this.state.now += 1000;
  }

  /** Seconds from now, by the seed. */
  soon() {
    return this.state.now + (1 + this.draw(4)) * 1000;
  }

  get baseWorld() {
    const files = () => this.state.files;
    const change = (name, work) => (name === RUN_LOCK ? this.look(work) : this.effect(`store ${name}`, work));
    const store = {
      location: "memory",
      read: async (name) => this.look(() => files()[name] && Buffer.from(files()[name])),
      write: async (name, content) => change(name, () => void Object.assign(files(), { [name]: Buffer.from(content) })),
      create: async (name, content) =>
        change(name, () => !files()[name] && !!Object.assign(files(), { [name]: content })),
      remove: async (name) => change(name, () => void delete files()[name]),
    };
    return {
      folder: this.folder,
      lockFile: this.lockFile,
      withheld: {},
      clock: { now: () => this.state.now, sleep: async (milliseconds) => this.look(() => this.wait(milliseconds)) },
      toolchain: { find: async (name) => name },
      workloads: new WorkloadsWithoutCharts(),
      openStore: async () => store,
      passphrase: async () => "a passphrase for tests only",
      keyDerivation: { scryptWorkFactor: 2, pbkdf2: {} },
      variable: () => undefined,
      reach: (address) => address,
    };
  }

  #lockText() {
    return existsSync(this.lockFile) ? readFileSync(this.lockFile, "utf8") : undefined;
  }
}
