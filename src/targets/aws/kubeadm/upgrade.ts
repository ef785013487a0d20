import type { KubeadmCluster } from "../../../cluster/model.js";
import { Version } from "../../../config/version.js";
import type { Remarks } from "../../../engine/run.js";
import { KeelsonError } from "../../../errors.js";
import { printEnvironment } from "../../../format/shell.js";
import { printYaml } from "../../../format/yaml.js";
import { drain, isReady, uncordon } from "../../../kubernetes/drain.js";
import { memberAddress } from "../../../render/aws/control-plane.js";
import { initConfiguration, patchFiles } from "../../../render/boot/kubeadm.js";
import type { ClusterRecord, MemberRecord } from "../../../state/record.js";
import { Instances, type Machine } from "../../../tools/aws/instances.js";
import type { Watch } from "../cluster-waiter.js";
import type { AwsSession } from "../context.js";
import type { Stages } from "../infrastructure/apply.js";
import { describeMachine } from "../instances.js";
import { takeSnapshot } from "./backups.js";
import { runJob } from "./jobs.js";
import { CHANGING, wantedOf } from "./members.js";
import script from "./upgrade.sh?raw";

type Stage = "fetch" | "configure" | "lead" | "follow" | "kubelet_too" | "serve";

/** Changes kubeadm's control planes in place, one at a time. The record says how far each has come. */
export class ControlPlaneUpgrade {
  readonly #session: AwsSession;
  readonly #cluster: KubeadmCluster;
  readonly #watch: Watch;
  readonly #seconds: number;
  readonly #wanted: MemberRecord;

  constructor(session: AwsSession, cluster: KubeadmCluster, watch: Watch, timeoutSeconds: number) {
    this.#session = session;
    this.#cluster = cluster;
    this.#watch = watch;
    this.#seconds = timeoutSeconds;
    this.#wanted = wantedOf(cluster);
  }

  /** Every API server comes before any kubelet, which may not be newer than one that it talks to. */
  async converge(remarks: Remarks): Promise<void> {
    const { run, world, record } = this.#session;
    const wanted = this.#wanted;
    const machines = await this.#machines();
    if (world.machines.lacking.nodes) {
      for (const machine of machines) await this.#remember(machine, wanted);
      remarks.leftOut = world.machines.lacking.nodes;
      return;
    }
    const lagging = (key: keyof MemberRecord): Machine[] =>
      machines.filter((one) => this.#stateOf(one)[key] !== wanted[key]);
    if (!record?.upgrading) {
      run.emit({
        type: "progress",
        message: `Took the backup ${await takeSnapshot(this.#session, this.#cluster, this.#seconds)}`,
      });
      for (const machine of lagging("version"))
        await this.#run(machine, `fetch Kubernetes ${wanted.version}`, ["fetch"]);
      await this.#session.save({ ...this.#record, upgrading: wanted.version });
    }
    for (const machine of machines.filter((one) => [...lagging("version"), ...lagging("settings")].includes(one))) {
      const { version, settings } = this.#stateOf(machine);
      // Should this fail, kubeadm's ConfigMap is as neither file says.
      if (settings !== wanted.settings) await this.#remember(machine, { settings: CHANGING });
      const leads = lagging("version").length === machines.length;
      await this.#run(
        machine,
        "restart the control plane's Pods",
        [
          ...(version === wanted.version ? [] : ["fetch" as const]),
          ...(settings === wanted.settings ? [] : ["configure" as const]),
          leads ? "lead" : "follow",
          // It reads its own settings only when it starts.
          ...(version === wanted.version ? ["kubelet_too" as const] : []),
        ],
        leads ? version : wanted.version,
      );
      await this.#remember(machine, { version: wanted.version, settings: wanted.settings });
      run.emit({ type: "progress", message: `The API on ${describeMachine(machine)} is at ${wanted.version}` });
    }
    for (const machine of lagging("kubelet")) {
      await this.#outOfService(machine, () => this.#run(machine, "upgrade its kubelet", ["kubelet_too"]));
      await this.#remember(machine, { kubelet: wanted.kubelet });
      run.emit({ type: "progress", message: `The kubelet on ${describeMachine(machine)} is at ${wanted.version}` });
    }
    await this.#session.save({ ...this.#record, upgrading: undefined });
    remarks.detail = `Kubernetes ${wanted.version}`;
  }

  /** OpenTofu stops a machine to change its type. `addresses` are those that it has held back for that. */
  async restart(stages: Stages, addresses: readonly string[]): Promise<void> {
    for (const machine of await this.#machines()) {
      const address = addressOf(machine);
      if (!addresses.includes(address)) continue;
      if (this.#session.world.machines.lacking.nodes) await stages.release(address);
      else {
        for (const other of await this.#machines())
          if (other.id !== machine.id) await this.#run(other, "serve the API", ["serve"]);
        await this.#outOfService(machine, async () => {
          await stages.release(address);
          await this.#run(machine, "serve the API", ["serve"]);
        });
      }
    }
  }

  /** It is not drained when its pods would have nowhere to go. */
  async #outOfService(machine: Machine, work: () => Promise<void>): Promise<void> {
    const api = await this.#watch.api();
    const refuge = (await api.nodes()).some(
      (node) =>
        node.metadata.name !== machine.id && isReady(node) && !node.spec?.unschedulable && !node.spec?.taints?.length,
    );
    if (refuge) await drain(this.#session.run, api, machine.id, this.#seconds);
    await work();
    await this.#watch.controlPlane();
    await uncordon(api, await api.get(`/api/v1/nodes/${machine.id}`));
  }

  /** `configured` is the version that kubeadm's ConfigMap is to name. */
  async #run(
    machine: Machine,
    what: string,
    stages: readonly Stage[],
    configured = this.#wanted.version,
  ): Promise<void> {
    const cluster = this.#cluster;
    const version = String(cluster.version);
    const files = {
      "job.env": printEnvironment({ STAGES: stages.join(" "), KUBERNETES_VERSION: version, KUBELET_VERSION: version }),
      "kubeadm-init.yaml": printYaml(
        ...initConfiguration({ ...cluster, version: Version.parse(configured) as Version }),
      ),
      ...patchFiles(cluster, cluster.controlPlane),
    };
    await runJob(this.#session, cluster, machine, { what, script, files }, this.#seconds);
  }

  async #machines(): Promise<Machine[]> {
    const all = await new Instances(this.#session.aws).of(this.#cluster.name, this.#session.owner);
    const members = all.filter(({ member }) =>
      this.#cluster.controlPlane.members.some(({ number }) => number === member),
    );
    const off = members.find(({ state }) => state !== "running");
    if (off) throw new KeelsonError(`${describeMachine(off)} is ${off.state}`, "Start it, and run `keelson up` again.");
    return members;
  }

  get #record(): ClusterRecord {
    return this.#session.record as ClusterRecord;
  }

  #stateOf(machine: Machine): MemberRecord {
    return this.#record.members?.[addressOf(machine)] ?? this.#wanted;
  }

  #remember(machine: Machine, changes: Partial<MemberRecord>): Promise<void> {
    const members = { ...this.#record.members, [addressOf(machine)]: { ...this.#stateOf(machine), ...changes } };
    return this.#session.save({ ...this.#record, members });
  }
}

const addressOf = ({ member = 0 }: Machine): string => memberAddress(member).source;
