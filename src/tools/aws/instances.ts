import {
  CreateTagsCommand,
  EC2Client,
  GetConsoleOutputCommand,
  type Instance,
  paginateDescribeInstances,
  StartInstancesCommand,
  TerminateInstancesCommand,
} from "@aws-sdk/client-ec2";
import { TAG } from "../../cluster/names.js";
import { KeelsonError } from "../../errors.js";
import { compareText, listOf } from "../../words.js";
import { poll } from "../poll.js";
import { type AwsAccess, collect, tagsOf, unless } from "./client.js";

/** An instance of a cluster. */
export interface Machine {
  readonly id: string;
  /** Only on a worker. */
  readonly pool?: string;
  /** The number of a control-plane machine. */
  readonly member?: number;
  /** On a machine of an edge, with which one of the two it is. */
  readonly edge?: string;
  readonly side?: string;
  readonly state: string;
  readonly type: string;
  readonly zone: string;
  readonly privateIp?: string;
  readonly publicIp?: string;
  readonly spot: boolean;
  readonly subnet?: string;
  /** On a worker: digests of its image and settings, or `released` once it is to go. */
  readonly madeWith?: string;
}

/** The instances with the cluster's tag that have not ended and are not ending. */
export async function describeInstances(client: EC2Client, cluster: string): Promise<Instance[]> {
  const Filters = [
    { Name: `tag:${TAG.cluster}`, Values: [cluster] },
    { Name: "instance-state-name", Values: ["pending", "running", "stopping", "stopped"] },
  ];
  const reservations = await collect(paginateDescribeInstances({ client }, { Filters }), (page) => page.Reservations);
  return reservations.flatMap(({ Instances = [] }) => Instances);
}

export class Instances {
  readonly #client: EC2Client;

  constructor(access: AwsAccess) {
    this.#client = new EC2Client(access);
  }

  async of(cluster: string, owner: string): Promise<Machine[]> {
    const machines = (await describeInstances(this.#client, cluster)).flatMap((instance): Machine[] => {
      const tags = tagsOf(instance.Tags);
      if (tags[TAG.owner] !== owner) return [];
      return [
        {
          id: instance.InstanceId ?? "",
          pool: tags[TAG.pool],
          member: tags[TAG.member] ? Number(tags[TAG.member]) : undefined,
          edge: tags[TAG.edge],
          side: tags[TAG.side],
          state: instance.State?.Name ?? "",
          type: instance.InstanceType ?? "",
          zone: instance.Placement?.AvailabilityZone ?? "",
          privateIp: instance.PrivateIpAddress,
          publicIp: instance.PublicIpAddress,
          subnet: instance.SubnetId,
          madeWith: tags[TAG.madeWith],
          spot: instance.InstanceLifecycle === "spot",
        },
      ];
    });
    return machines.sort((a, b) => (a.member ?? 0) - (b.member ?? 0) || compareText(a.id, b.id));
  }

  async terminate(id: string): Promise<void> {
    await this.#client.send(new TerminateInstancesCommand({ InstanceIds: [id] }));
  }

  async terminateAndWait(InstanceIds: string[], seconds: number, signal?: AbortSignal): Promise<void> {
    if (InstanceIds.length === 0) return;
    await this.#client.send(new TerminateInstancesCommand({ InstanceIds }));
    await this.#await(InstanceIds, "terminated", seconds, signal);
  }

  /** They are stopped, or stopping. */
  async startAndWait(InstanceIds: string[], seconds: number, signal?: AbortSignal): Promise<void> {
    await this.#await(InstanceIds, "stopped", seconds, signal);
    await this.#client.send(new StartInstancesCommand({ InstanceIds }));
    await this.#await(InstanceIds, "running", seconds, signal);
  }

  async #await(InstanceIds: string[], state: string, seconds: number, signal?: AbortSignal): Promise<void> {
    const reached = async (): Promise<true | undefined> => {
      const all = await collect(
        paginateDescribeInstances({ client: this.#client }, { InstanceIds }),
        (page) => page.Reservations,
      );
      return all.flatMap(({ Instances = [] }) => Instances).every(({ State }) => State?.Name === state) || undefined;
    };
    if (!(await poll(reached, { milliseconds: seconds * 1000, interval: 3000, signal })))
      throw new KeelsonError(
        `After ${seconds} s, EC2 does not have ${listOf(InstanceIds)} as ${state}`,
        "Run this again.",
      );
  }

  async tag(Resources: string[], Key: string, Value: string): Promise<void> {
    if (Resources.length > 0) await this.#client.send(new CreateTagsCommand({ Resources, Tags: [{ Key, Value }] }));
  }

  /** What cloud-init printed. It needs nothing of the machine but that it started. */
  async consoleOutput(id: string): Promise<string> {
    const read = (Latest: boolean) => this.#client.send(new GetConsoleOutputCommand({ InstanceId: id, Latest }));
    // Only Nitro machines give their latest output.
    const { Output = "" } = (await unless(read(true), "UnsupportedOperation")) ?? (await read(false));
    return Buffer.from(Output, "base64").toString();
  }
}
