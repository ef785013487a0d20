import { type ChildProcess, spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { bundlePath } from "../../../tools/bundles.js";
import type { Seen } from "../../edge-lab/traffic.js";
import { BARE } from "../../ground.js";
import { demand } from "../drill.js";

/** One of the edge lab's helpers, on a router. It ends when its input does, and so with this process. */
export class Helper {
  readonly #child: ChildProcess;
  readonly #lines: AsyncIterator<string>;

  constructor(prefix: readonly string[], ...args: (string | number)[]) {
    const [program = "", ...rest] = [...prefix, process.execPath, bundlePath("edge-lab"), ...args.map(String)];
    const child = spawn(program, rest, { env: BARE.env, stdio: ["pipe", "pipe", "inherit"] });
    child.stdin.on("error", () => undefined);
    this.#child = child;
    this.#lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  }

  async nextLine(): Promise<string> {
    this.#child.stdin?.write("\n");
    const { value, done } = await this.#lines.next();
    demand(!done, "A drill's client or backend has ended");
    return value as string;
  }

  async stop(): Promise<void> {
    this.#child.stdin?.end();
    while (!(await this.#lines.next()).done);
  }
}

export class Probe extends Helper {
  constructor(prefix: readonly string[], protocol: string, host: string, port: number) {
    super(prefix, "probe", protocol, host, port);
  }

  /** What it has seen since it was last read. */
  async read(): Promise<Seen> {
    return JSON.parse(await this.nextLine()) as Seen;
  }

  async after(milliseconds: number): Promise<Seen> {
    await sleep(milliseconds);
    return this.read();
  }
}
