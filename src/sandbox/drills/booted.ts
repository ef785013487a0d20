import type { ControlPlane, Pool } from "../../cluster/model.js";
import { Watch } from "../../targets/aws/cluster-waiter.js";
import type { AwsSession } from "../../targets/aws/context.js";
import { Instances, type Machine } from "../../tools/aws/instances.js";
import type { KubernetesApi } from "../../tools/kubernetes.js";
import type { Lab } from "../labs/nodes/client.js";
import { demand, openSession, type Stage, until } from "./drill.js";

/** A rehearsal's cluster of booted machines, as a drill handles it. */
export class Booted {
  readonly stage: Stage;
  readonly api: KubernetesApi;
  readonly lab: Lab;
  readonly session: AwsSession;
  readonly #watch: Watch;

  private constructor(stage: Stage, session: AwsSession, watch: Watch, api: KubernetesApi) {
    demand(stage.sandbox.lab, "This sandbox boots no machines");
    this.stage = stage;
    this.lab = stage.sandbox.lab;
    this.session = session;
    this.api = api;
    this.#watch = watch;
  }

  static async of(stage: Stage): Promise<Booted> {
    const session = await openSession(stage);
    const watch = new Watch(session, stage.cluster, stage.options.timeoutSeconds);
    return new Booted(stage, session, watch, await watch.api());
  }

  /** Those that are nodes. */
  async machines(): Promise<Machine[]> {
    return (await new Instances(this.session.aws).of(this.stage.cluster.name, this.session.owner)).filter(
      ({ edge }) => !edge,
    );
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
    await new Instances(this.session.aws).terminate(id);
    await this.until(`${id} to power off`, () => this.lab.initOf(id) === undefined || undefined);
  }

  /** Waits as `up` does, and gives the one machine that is not among `known`. */
  async newcomer(known: readonly Machine[]): Promise<Machine> {
    await this.#watch.nodes();
    const fresh = (await this.machines()).filter(({ id }) => !known.some((machine) => machine.id === id));
    demand(fresh[0] && fresh.length === 1, `One new machine was expected, and there are ${fresh.length}`);
    return fresh[0];
  }

  until<T>(what: string, ask: () => T | undefined | Promise<T | undefined>): Promise<T> {
    return until(this.stage, what, ask);
  }
}
