import { isDeepStrictEqual } from "node:util";
import type { Edge } from "../../../cluster/model.js";
import type { AwsContext } from "../../../targets/aws/context.js";
import { inspectEdge } from "../../../targets/aws/edges/inspect.js";
import { type EdgeInstance, EdgePair } from "../../../targets/aws/edges/pair.js";
import type { KubernetesApi } from "../../../tools/kubernetes.js";
import { type LabNetwork, runOn } from "../../labs/shared/network.js";
import { demand, openContext, type Stage, until } from "../drill.js";
import { Probe } from "./traffic.js";

export type Setting = Pick<Stage, "project" | "cluster" | "sandbox" | "options">;

/** What each program's command line matches. */
const PROGRAMS = {
  // After a reload, the worker has other options first.
  haproxy: "haproxy (.* )?-W",
  watchdog: "agent.mjs watchdog",
  agent: "agent.mjs run",
  keepalived: "keepalived --",
};

/** Within the machine's own PID namespace. */
const SIGNAL = `sent=1; for process in /proc/[0-9]*; do
  line=$(tr '\\0' ' ' <"$process/cmdline") 2>/dev/null || continue
  [[ ! $line =~ $2 || $line =~ ^(ba)?sh ]] || { kill "-$1" "\${process#/proc/}"; sent=0; }
done; exit $sent`;

/** One edge in a sandbox, as a drill handles it. */
export class Trial {
  readonly stage: Setting;
  readonly edge: Edge;
  readonly context: AwsContext;
  readonly api: KubernetesApi;
  readonly pair: EdgePair;
  readonly network: LabNetwork;
  readonly #undo: (() => unknown)[] = [];

  private constructor(stage: Setting, context: AwsContext, api: KubernetesApi, edge: Edge) {
    this.stage = stage;
    this.context = context;
    this.api = api;
    this.edge = edge;
    this.pair = new EdgePair(context, edge);
    this.network = stage.sandbox.network;
  }

  /** Runs `work`, and then undoes whatever that has set up. */
  static async with<T>(stage: Setting, name: string, work: (trial: Trial) => Promise<T>): Promise<T> {
    const context = await openContext(stage);
    const [api, edge] = [(await context.connect())?.api, context.deployed().edges.find((one) => one.name === name)];
    demand(api && edge, `The edge ${name} is not up`);
    const trial = new Trial(stage, context, api, edge);
    try {
      await trial.settled();
      return await work(trial);
    } finally {
      for (const undo of trial.#undo.toReversed()) await Promise.resolve(undo()).catch(() => undefined);
    }
  }

  afterwards(undo: () => unknown): void {
    this.#undo.push(undo);
  }

  until<T>(what: string, ask: () => T | undefined | Promise<T | undefined>): Promise<T> {
    return until(this.stage, what, ask);
  }

  /** Waits until the edge is healthy. */
  async settled(): Promise<{ master: EdgeInstance; standby: EdgeInstance }> {
    let faults: readonly string[] = [];
    const healthy = async (): Promise<true | undefined> => {
      faults = (await inspectEdge(this.pair)).faults;
      return faults.length === 0 || undefined;
    };
    await this.until(`${this.edge.name} to be healthy`, healthy).catch((error: Error) => {
      throw Object.assign(error, { message: [error.message, ...faults].join("\n  ") });
    });
    const { instances, holder } = await this.pair.state();
    return {
      master: holder as EdgeInstance,
      standby: (instances.find((one) => one !== holder) ?? holder) as EdgeInstance,
    };
  }

  /** Waits until EC2 has the floating address on this side. */
  async movedTo({ side }: EdgeInstance): Promise<void> {
    await this.until(
      `the address to move to ${side}`,
      async () => (await this.pair.state()).holder?.side === side || undefined,
    );
  }

  onRouter(...command: string[]): Promise<string> {
    return runOn(this.network.onRouter(), command);
  }

  on({ machine }: EdgeInstance, ...command: string[]): Promise<string> {
    return runOn(this.network.onMachine(machine?.id ?? ""), command);
  }

  async signal(
    instance: EdgeInstance,
    program: keyof typeof PROGRAMS,
    signal: "KILL" | "STOP" | "CONT",
  ): Promise<void> {
    await this.on(instance, "bash", "-c", SIGNAL, "signal", signal, PROGRAMS[program]);
  }

  /** A client that keeps asking the floating address. It has had an answer by now, unless `served` is false. */
  async probe(protocol: string, port: number, served = true): Promise<Probe> {
    const probe = new Probe(this.network.onRouter(), protocol, this.edge.floating, port);
    this.afterwards(() => probe.stop());
    if (served) await this.answered(probe);
    return probe;
  }

  /** Waits until the probe gets answers, and from exactly these backends if some are named. Gives its longest outage. */
  async answered(probe: Probe, backends?: readonly string[]): Promise<number> {
    let outage = 0;
    await probe.read().then(({ outageMs }) => {
      outage = outageMs;
    });
    await this.until(
      `answers through ${this.edge.name}${backends ? ` from ${backends.join(" and ")}` : ""}`,
      async () => {
        const { outageMs, sinceAnswerMs, answers } = await probe.after(100);
        outage = Math.max(outage, outageMs);
        const right = !backends || isDeepStrictEqual(Object.keys(answers).sort(), backends.toSorted());
        return (right && sinceAnswerMs < 100) || undefined;
      },
    );
    return Math.round(outage);
  }

  /** How often its machines have asked EC2 for the address. */
  async claims(): Promise<number> {
    const [calls, { instances }] = await Promise.all([this.stage.sandbox.cloud.calls(), this.pair.state()]);
    return instances.reduce(
      (sum, { machine }) => sum + (calls[machine?.id ?? ""]?.["ec2:AssignPrivateIpAddresses"] ?? 0),
      0,
    );
  }
}
