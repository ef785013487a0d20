import * as scaling from "@aws-sdk/client-auto-scaling";
import * as ec2 from "@aws-sdk/client-ec2";
import type { Pool } from "../../cluster/model.js";
import { TAG } from "../../cluster/names.js";
import { failure } from "../../errors.js";
import { type AwsAccess, clientFor, collect, tagsOf } from "./client.js";

/** A pool's Auto Scaling group or Spot Fleet. */
export interface ScalingGroup {
  readonly kind: Pool["manager"];
  readonly id: string;
  readonly pool: string;
  /** The resource's OpenTofu address. */
  readonly address: string;
  /** The desired capacity. */
  readonly size: number;
  readonly min: number;
  /** A Spot Fleet has no bounds, which are 0 here. */
  readonly max: number;
  /** A Spot Fleet's On-Demand target is its base. */
  readonly onDemand: Pool["onDemand"];
  /** The ids of the instances that are in service. */
  readonly members: readonly string[];
}

const DETACH_BATCH = 20;

export class ScalingGroups {
  readonly #ec2: ec2.EC2Client;
  readonly #scaling: scaling.AutoScalingClient;

  constructor(access: AwsAccess) {
    this.#ec2 = clientFor(ec2.EC2Client, access);
    this.#scaling = clientFor(scaling.AutoScalingClient, access);
  }

  async of(owner: string): Promise<ScalingGroup[]> {
    const Filters = [{ Name: `tag:${TAG.owner}`, Values: [owner] }];
    const [groups, fleets] = await Promise.all([
      collect(
        scaling.paginateDescribeAutoScalingGroups({ client: this.#scaling }, { Filters }),
        (page) => page.AutoScalingGroups,
      ),
      collect(ec2.paginateDescribeSpotFleetRequests({ client: this.#ec2 }, {}), (page) => page.SpotFleetRequestConfigs),
    ]);
    const identify = (list: Parameters<typeof tagsOf>[0]): Pick<ScalingGroup, "pool" | "address"> | undefined => {
      const { [TAG.owner]: its, [TAG.pool]: pool, [TAG.address]: address } = tagsOf(list);
      return its === owner && pool && address ? { pool, address } : undefined;
    };
    const scalingGroups: ScalingGroup[] = [];
    for (const {
      Tags,
      AutoScalingGroupName: id = "",
      DesiredCapacity: size = 0,
      MinSize: min = 0,
      MaxSize: max = 0,
      Instances = [],
      MixedInstancesPolicy,
    } of groups) {
      const members = Instances.flatMap((one) => (one.LifecycleState === "InService" ? (one.InstanceId ?? []) : []));
      const identity = identify(Tags);
      const { OnDemandBaseCapacity: base = 0, OnDemandPercentageAboveBaseCapacity: percent = 100 } =
        MixedInstancesPolicy?.InstancesDistribution ?? {};
      const onDemand = { base, percent };
      if (identity) scalingGroups.push({ kind: "auto-scaling", id, ...identity, size, min, max, onDemand, members });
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
      scalingGroups.push({
        kind: "spot-fleet",
        id,
        ...identity,
        size: SpotFleetRequestConfig?.TargetCapacity ?? 0,
        min: 0,
        max: 0,
        onDemand: { base: SpotFleetRequestConfig?.OnDemandTargetCapacity ?? 0, percent: 0 },
        members,
      });
    }
    return scalingGroups;
  }

  /** Detaches instances, which keep running. Unless `shrink` is set, the Auto Scaling group launches replacements. */
  async detach(
    { id: AutoScalingGroupName, size, min }: ScalingGroup,
    ids: readonly string[],
    shrink: boolean,
  ): Promise<void> {
    const MinSize = Math.max(size - ids.length, 0);
    if (shrink && MinSize < min)
      await this.#scaling.send(new scaling.UpdateAutoScalingGroupCommand({ AutoScalingGroupName, MinSize }));
    for (let start = 0; start < ids.length; start += DETACH_BATCH) {
      const InstanceIds = ids.slice(start, start + DETACH_BATCH);
      await this.#scaling.send(
        new scaling.DetachInstancesCommand({
          AutoScalingGroupName,
          InstanceIds,
          ShouldDecrementDesiredCapacity: shrink,
        }),
      );
    }
  }

  /** Sets an Auto Scaling group's desired capacity. A lower one would terminate instances. */
  async resizeGroup({ id: AutoScalingGroupName }: ScalingGroup, DesiredCapacity: number): Promise<void> {
    await this.#scaling.send(new scaling.UpdateAutoScalingGroupCommand({ AutoScalingGroupName, DesiredCapacity }));
  }

  /** Sets a Spot Fleet's target capacity without terminating any instance. */
  async resizeFleet({ id: SpotFleetRequestId }: ScalingGroup, TargetCapacity: number): Promise<void> {
    const request = { SpotFleetRequestId, TargetCapacity, ExcessCapacityTerminationPolicy: "noTermination" } as const;
    await this.#ec2.send(new ec2.ModifySpotFleetRequestCommand(request));
  }

  /** Cancels a Spot Fleet request. Its instances keep running. EC2 reports a failure in a successful response. */
  async cancelFleet({ id, pool }: ScalingGroup): Promise<void> {
    const query = { SpotFleetRequestIds: [id] };
    const { UnsuccessfulFleetRequests: [refusal] = [] } = await this.#ec2.send(
      new ec2.CancelSpotFleetRequestsCommand({ ...query, TerminateInstances: false }),
    );
    if (!refusal || refusal.Error?.Code === "fleetRequestIdDoesNotExist") return;
    // The SDK may have repeated a request that had already succeeded.
    const { SpotFleetRequestConfigs: [fleet] = [] } = await this.#ec2.send(
      new ec2.DescribeSpotFleetRequestsCommand(query),
    );
    if (fleet?.SpotFleetRequestState?.startsWith("cancelled")) return;
    throw failure(
      "aws-request-failed",
      `EC2 did not cancel the Spot Fleet ${id} of the pool ${pool}: ${refusal.Error?.Code}: ${refusal.Error?.Message}`,
      "The fleet's instances are still running. Wait a minute, and run `keelson up` again.",
    );
  }
}
