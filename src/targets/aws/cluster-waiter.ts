import type { AwsCluster } from "../../cluster/model.js";
import { BOOT_ANNOTATION, BOOT_FAILED } from "../../cluster/names.js";
import { KeelsonError, messageOf } from "../../errors.js";
import { Instances, type Machine } from "../../tools/aws/instances.js";
import { KubernetesApi } from "../../tools/kubernetes.js";
import { poll } from "../../tools/poll.js";
import { explainTrouble } from "../../tools/workloads.js";
import { counted, listOf } from "../../words.js";
import { excerptOfBootLog, readBootLog } from "./boot-log.js";
import { connect } from "./connect.js";
import type { AwsSession } from "./context.js";
import { describeMachine, type GroupStatus, type MachineStatus, rollCall } from "./instances.js";

const POLL_INTERVAL = 2000;
/** Console output is slow to change and its API is rate-limited. */
const LOG_INTERVAL = 20_000;
const LOGS_AT_ONCE = 5;
/** Seconds. A balancer sends requests to a restarting API server until its health check has noticed. */
const OUTAGE = 120;

const hasJoined = ({ node, state, ready }: MachineStatus): boolean => node === "joined" && ready && state === "running";

/** Waits for a cluster to form, and ends the wait early when a machine says that it gave up. */
export class Watch {
  readonly #session: AwsSession;
  readonly #cluster: AwsCluster;
  readonly #seconds: number;
  readonly #instances: Instances;
  readonly #logReadAt = new Map<string, number>();

  constructor(session: AwsSession, cluster: AwsCluster, timeoutSeconds: number) {
    this.#session = session;
    this.#cluster = cluster;
    this.#seconds = timeoutSeconds;
    this.#instances = new Instances(session.aws);
  }

  async api(): Promise<KubernetesApi> {
    let unreachable: string | undefined;
    const ready = await this.#poll(async () => {
      const api = await connect(this.#session, this.#cluster);
      unreachable = await api?.probe().then(() => undefined, messageOf);
      if (api && !unreachable) return api;
      await this.#failIfOneGaveUp(await this.#members());
      this.#waiting(unreachable ?? "The control plane is booting");
      return undefined;
    });
    const tolerance = { seconds: Math.min(OUTAGE, this.#seconds), signal: this.#session.run.signal };
    if (ready) return new KubernetesApi(ready.access, tolerance);
    if (unreachable) {
      const route = this.#cluster.api.public ? "" : ", and that it has a route into the VPC";
      const entry = this.#cluster.eks ? " EKS also needs an access entry for your role." : "";
      const hint = `Check that this machine's address is in api.allowCidrs${route}.${entry} \`keelson status\` shows the machines.`;
      throw new KeelsonError(`The API did not answer within ${this.#seconds} s. ${unreachable}`, hint);
    }
    throw await this.#timedOut("The control plane did not come up", await this.#members());
  }

  async controlPlane(): Promise<void> {
    await this.nodes((pool) => ({ ...pool, min: 0, instances: [] }));
  }

  /** Gives the number of nodes. They have joined, have run their `postBoot` steps, and are Ready. `narrow` says which count. */
  async nodes(narrow = (pool: GroupStatus): GroupStatus => pool): Promise<number> {
    const api = await this.api();
    let short: GroupStatus[] = [];
    let unreachable = "";
    const joined = await this.#poll(async () => {
      // The API can drop out for a moment as etcd gains a member.
      const nodes = await api.nodes().catch((error: unknown) => {
        unreachable = messageOf(error);
      });
      if (!nodes) return undefined;
      const { controlPlane, pools } = rollCall(this.#cluster, await this.#machines(), nodes);
      const groups = [controlPlane, ...pools.map(narrow)];
      const all = groups.flatMap(({ instances }) => instances);
      const failed = all.find(({ node }) => node === "failed");
      if (failed) throw await this.#bootFailed(failed, failed.reason ?? "", true);
      short = groups.filter(({ instances, min }) => instances.filter(hasJoined).length < min);
      if (short.length === 0) return all.filter(hasJoined).length;
      // One that has a Node may have been unable to write to it, such as after a step that broke its network.
      await this.#failIfOneGaveUp(short.flatMap(({ instances }) => instances).filter(({ node }) => node !== "joined"));
      this.#waiting(`Waiting for ${tally(short)}`);
      return undefined;
    });
    if (joined !== undefined) return joined;
    const late = short.flatMap(({ instances }) => instances).filter((machine) => !hasJoined(machine));
    if (late.length > 0 && late.every(({ node }) => node === "joined")) {
      // They booted, so the fault is the network's.
      const reasons = late.map((machine) => `${describeMachine(machine)}: ${machine.reason ?? machine.state}`);
      const trouble = await explainTrouble(api, "kube-system", ["cilium", "aws-cloud"]).catch(() => []);
      const message = [`Not all nodes became Ready within ${this.#seconds} s:`, ...reasons, ...trouble].join("\n  ");
      throw new KeelsonError(message, "Remove the cause, and run `keelson up` again.");
    }
    throw await this.#timedOut(`Not all nodes joined (${tally(short) || unreachable})`, late);
  }

  #poll<T>(ask: () => Promise<T | undefined>): Promise<T | undefined> {
    return poll(ask, { milliseconds: this.#seconds * 1000, interval: POLL_INTERVAL, signal: this.#session.run.signal });
  }

  #waiting(message: string): void {
    this.#session.run.emit({ type: "waiting", message });
  }

  #machines(): Promise<Machine[]> {
    return this.#instances.of(this.#cluster.name, this.#session.owner);
  }

  async #members(): Promise<Machine[]> {
    return (await this.#machines()).filter(({ member }) => member);
  }

  async #failIfOneGaveUp(machines: readonly (Machine & Partial<MachineStatus>)[]): Promise<void> {
    const due = machines.filter(({ id }) => performance.now() - (this.#logReadAt.get(id) ?? -Infinity) > LOG_INTERVAL);
    for (const machine of due.slice(0, LOGS_AT_ONCE)) {
      this.#logReadAt.set(machine.id, performance.now());
      const verdict = (await readBootLog(this.#session.world, this.#cluster, machine)).find((line) =>
        line.includes(BOOT_FAILED),
      );
      const reason = verdict?.split(`${BOOT_FAILED}: `).at(-1);
      if (reason !== undefined) throw await this.#bootFailed(machine, reason, machine.node === "booting");
    }
  }

  #excerpt(machine: Machine): Promise<string> {
    return excerptOfBootLog(this.#session.world, this.#cluster, machine);
  }

  async #bootFailed(machine: Machine & Partial<MachineStatus>, reason: string, joined: boolean): Promise<KeelsonError> {
    const { shell, end } = this.#session.world.machines.commands(machine.id) ?? {};
    const replace = `end the machine${end ? ` with \`${end}\`` : ""}`;
    const accept = `finish the step in ${shell ? `\`${shell}\`` : "a shell on it"}, then run \`kubectl annotate --overwrite node ${machine.nodeName} ${BOOT_ANNOTATION}=done\``;
    let hint = machine.member
      ? `Remove the cause and run \`keelson up\`. Then ${replace} and run \`keelson up\` again.`
      : `Correct the pool, and \`keelson up\` replaces this machine. If the cause lies elsewhere, ${replace} first.`;
    if (joined) hint = machine.member ? `This machine holds etcd, so keep it: ${accept}.` : `${hint} Or ${accept}.`;
    return new KeelsonError(
      `${describeMachine(machine)} failed to boot: ${reason}\n${await this.#excerpt(machine)}`,
      hint,
    );
  }

  async #timedOut(what: string, late: readonly Machine[]): Promise<KeelsonError> {
    const head = `${what} within ${this.#seconds} s.`;
    if (late.length === 0) {
      const hint =
        "EC2 started too few machines. Look at the group's activity: Spot capacity, quotas and the disk key are the usual causes.";
      return new KeelsonError(head, hint);
    }
    const names = listOf(late.map((machine) => `${describeMachine(machine)}, ${machine.state}`));
    const logs = await Promise.all(late.slice(0, 3).map((machine) => this.#excerpt(machine)));
    const shell = this.#session.world.machines.commands(late[0]?.id ?? "")?.shell;
    const hint = `Run \`keelson up\` to wait longer.${shell ? ` \`${shell}\` gives a shell; the log is /var/log/keelson-boot.log.` : ""}`;
    return new KeelsonError([`${head} Missing: ${names}.`, ...logs].join("\n"), hint);
  }
}

function tally(groups: readonly GroupStatus[]): string {
  return listOf(
    groups.map(
      ({ name, min, instances }) => `${name}: ${instances.filter(hasJoined).length} of ${counted(min, "node")}`,
    ),
  );
}
