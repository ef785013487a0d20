import type { ControlPlane, Pool } from "../../cluster/model.js";
import { Session } from "../../operations/session.js";
import { Watch } from "../../operations/steps/await-cluster.js";
import { Instances, type Machine } from "../../tools/aws/instances.js";
import type { KubernetesApi } from "../../tools/kubernetes.js";
import { poll } from "../../tools/poll.js";
import type { Lab } from "../nodes/lab.js";
import { demand, type Stage } from "./drill.js";

/** A rehearsal's cluster of booted machines, as a drill handles it. */
export class Booted {
  readonly stage: Stage;
  readonly api: KubernetesApi;
  readonly lab: Lab;
  readonly session: Session;
  readonly #watch: Watch;

  private constructor(stage: Stage, session: Session, watch: Watch, api: KubernetesApi) {
    demand(stage.sandbox.lab, "This sandbox boots no machines");
    this.stage = stage;
    this.lab = stage.sandbox.lab;
    this.session = session;
    this.api = api;
    this.#watch = watch;
  }

  static of(stage: Stage): Promise<Booted> {
    const { project, cluster, options } = stage;
    // It takes no lock, so it can outlive the call.
    return Session.with(project, cluster, options, async (session) => {
      await session.open();
      const watch = new Watch(session, cluster, options.timeoutSeconds);
      return new Booted(stage, session, watch, await watch.api());
    });
  }

  machines(): Promise<Machine[]> {
    return new Instances(this.session.aws).of(this.stage.cluster.name, this.session.owner);
  }

  /** What the file says of a machine. */
  groupOf({ pool }: Machine): ControlPlane | Pool {
    const { pools, controlPlane } = this.stage.cluster;
    return pools.find(({ name }) => name === pool) ?? controlPlane;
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

  async until<T>(what: string, ask: () => T | undefined | Promise<T | undefined>): Promise<T> {
    const { timeoutSeconds, signal, onEvent } = this.stage.options;
    onEvent?.({ type: "waiting", message: `Waiting for ${what}` });
    const answer = await poll(ask, { milliseconds: timeoutSeconds * 250, interval: 500, signal });
    demand(answer !== undefined, `Waited ${timeoutSeconds / 4} s for ${what}`);
    return answer;
  }
}
