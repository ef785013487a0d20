import * as scaling from "@aws-sdk/client-auto-scaling";
import * as ec2 from "@aws-sdk/client-ec2";
import type { Pool } from "../../cluster/model.js";
import { TAG } from "../../cluster/names.js";
import { type AwsAccess, collect, tagsOf } from "./client.js";

/** A pool's Auto Scaling group or Spot Fleet. */
export interface Manager {
  readonly kind: Pool["manager"];
  readonly id: string;
  readonly pool: string;
  /** In OpenTofu. */
  readonly address: string;
  /** How many machines it wants. */
  readonly size: number;
  readonly min: number;
  /** The machines that it has in service. */
  readonly members: readonly string[];
}

const DETACHED_AT_ONCE = 20;

export class Managers {
  readonly #ec2: ec2.EC2Client;
  readonly #scaling: scaling.AutoScalingClient;

  constructor(access: AwsAccess) {
    this.#ec2 = new ec2.EC2Client(access);
    this.#scaling = new scaling.AutoScalingClient(access);
  }

  async of(owner: string): Promise<Manager[]> {
    const Filters = [{ Name: `tag:${TAG.owner}`, Values: [owner] }];
    const [groups, fleets] = await Promise.all([
      collect(
        scaling.paginateDescribeAutoScalingGroups({ client: this.#scaling }, { Filters }),
        (page) => page.AutoScalingGroups,
      ),
      collect(ec2.paginateDescribeSpotFleetRequests({ client: this.#ec2 }, {}), (page) => page.SpotFleetRequestConfigs),
    ]);
    const identify = (list: Parameters<typeof tagsOf>[0]): Pick<Manager, "pool" | "address"> | undefined => {
      const { [TAG.owner]: its, [TAG.pool]: pool, [TAG.address]: address } = tagsOf(list);
      return its === owner && pool && address ? { pool, address } : undefined;
    };
    const managers: Manager[] = [];
    for (const {
      Tags,
      AutoScalingGroupName: id = "",
      DesiredCapacity: size = 0,
      MinSize: min = 0,
      Instances = [],
    } of groups) {
      const members = Instances.flatMap((one) => (one.LifecycleState === "InService" ? (one.InstanceId ?? []) : []));
      const identity = identify(Tags);
      if (identity) managers.push({ kind: "auto-scaling", id, ...identity, size, min, members });
    }
    for (const {
      Tags,
      SpotFleetRequestId: id = "",
      SpotFleetRequestState: state = "",
      SpotFleetRequestConfig,
    } of fleets) {
      const identity = identify(Tags);
      if (!identity || !["submitted", "active", "modifying"].includes(state)) continue;
      const { ActiveInstances = [] } = await this.#ec2.send(
        new ec2.DescribeSpotFleetInstancesCommand({ SpotFleetRequestId: id }),
      );
      const members = ActiveInstances.flatMap(({ InstanceId }) => InstanceId ?? []);
      managers.push({
        kind: "spot-fleet",
        id,
        ...identity,
        size: SpotFleetRequestConfig?.TargetCapacity ?? 0,
        min: 0,
        members,
      });
    }
    return managers;
  }

  /** The machines run on, outside their group. Unless it is to `shrink`, the group starts others in their place. */
  async detach(
    { id: AutoScalingGroupName, size, min }: Manager,
    ids: readonly string[],
    shrink: boolean,
  ): Promise<void> {
    const MinSize = Math.max(size - ids.length, 0);
    if (shrink && MinSize < min)
      await this.#scaling.send(new scaling.UpdateAutoScalingGroupCommand({ AutoScalingGroupName, MinSize }));
    for (let start = 0; start < ids.length; start += DETACHED_AT_ONCE) {
      const InstanceIds = ids.slice(start, start + DETACHED_AT_ONCE);
      await this.#scaling.send(
        new scaling.DetachInstancesCommand({
          AutoScalingGroupName,
          InstanceIds,
          ShouldDecrementDesiredCapacity: shrink,
        }),
      );
    }
  }

  /** It ends no machine. */
  async resizeFleet({ id: SpotFleetRequestId }: Manager, TargetCapacity: number): Promise<void> {
    const request = { SpotFleetRequestId, TargetCapacity, ExcessCapacityTerminationPolicy: "noTermination" } as const;
    await this.#ec2.send(new ec2.ModifySpotFleetRequestCommand(request));
  }

  /** Its machines run on. */
  async cancelFleet({ id }: Manager): Promise<void> {
    await this.#ec2.send(
      new ec2.CancelSpotFleetRequestsCommand({ SpotFleetRequestIds: [id], TerminateInstances: false }),
    );
  }
}
