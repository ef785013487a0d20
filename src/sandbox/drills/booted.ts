import type { ControlPlane, Pool } from "../../cluster/model.js";
import { ClusterWaiter } from "../../targets/aws/cluster-waiter.js";
import type { AwsContext } from "../../targets/aws/context.js";
import type { Machine } from "../../tools/aws/instances.js";
import type { KubernetesApi } from "../../tools/kubernetes.js";
import type { NodeLab } from "../labs/nodes/client.js";
import { demand, openContext, type Stage, until } from "./drill.js";

/** A rehearsal's cluster of booted machines, as a drill handles it. */
export class Booted {
  readonly stage: Stage;
  readonly api: KubernetesApi;
  readonly lab: NodeLab;
  readonly context: AwsContext;
  readonly #waiter: ClusterWaiter;

  private constructor(stage: Stage, context: AwsContext, waiter: ClusterWaiter, api: KubernetesApi) {
    demand(stage.sandbox.lab, "This sandbox boots no machines");
    this.stage = stage;
    this.lab = stage.sandbox.lab;
    this.context = context;
    this.api = api;
    this.#waiter = waiter;
  }

  static async of(stage: Stage): Promise<Booted> {
    const context = await openContext(stage);
    const waiter = new ClusterWaiter(context, stage.cluster);
    return new Booted(stage, context, waiter, await waiter.api());
  }

  /** Those that are nodes. */
  async machines(): Promise<Machine[]> {
    return (await this.context.instances()).filter(({ edge }) => !edge);
  }

  /** What the file says of a machine. */
  groupOf({ pool }: Machine): ControlPlane | Pool {
    const { pools, controlPlane } = this.stage.cluster;
    const group = pools.find(({ name }) => name === pool) ?? controlPlane;
    demand(group, `The file has no pool ${pool}`);
    return group;
  }

  /** Ends an instance as EC2 ends a Spot one, and waits until its machine is off. */
  async terminate({ id }: Machine): Promise<void> {
    await this.context.services.instances.terminate(id);
    await this.until(`${id} to power off`, () => this.lab.initOf(id) === undefined || undefined);
  }

  /** Waits as `up` does, and gives the one machine that is not among `known`. */
  async newcomer(known: readonly Machine[]): Promise<Machine> {
    await this.#waiter.nodes();
    const fresh = (await this.machines()).filter(({ id }) => !known.some((machine) => machine.id === id));
    demand(fresh[0] && fresh.length === 1, `One new machine was expected, and there are ${fresh.length}`);
    return fresh[0];
  }

  until<T>(what: string, ask: () => T | undefined | Promise<T | undefined>): Promise<T> {
    return until(this.stage, what, ask);
  }
}
