import type { SubnetFacts } from "../../../checks/account-facts.js";
import { InvalidClusterError } from "../../../checks/compile.js";
import { applyRules } from "../../../checks/diagnose.js";
import { vpcLayoutRule } from "../../../checks/online-vpc.js";
import { givenSubnet } from "../../../cluster/given-vpc.js";
import type { AwsCluster, Edge } from "../../../cluster/model.js";
import type { AwsLock } from "../../../config/lock.js";
import type { AwsSpec } from "../../../config/schema/cluster.js";
import { KeelsonError } from "../../../errors.js";
import { lookUpVpc } from "../../../tools/aws/vpc.js";
import type { AwsSession } from "../context.js";

/** Refuses a given VPC that is not as the file says, and finds the edges free addresses in it. */
export async function pinVpc(
  { aws, project }: AwsSession,
  spec: AwsSpec,
  cluster: AwsCluster,
): Promise<Pick<AwsLock, "edges">> {
  if (!cluster.aws.vpc) return {};
  const vpc = await lookUpVpc(aws, cluster.aws.vpc.id, cluster.name);
  const faults = [...applyRules([vpcLayoutRule], { spec, cluster, vpc }, project)];
  if (vpc === "missing" || faults.length > 0) throw new InvalidClusterError(project.file, faults);
  const promised = new Set(cluster.edges.flatMap(({ pinned }) => pinned));
  const edges = cluster.edges.map((edge) => {
    const subnet = vpc.subnets.get(givenSubnet(cluster, edge.zone, "public") ?? "") as SubnetFacts;
    return [edge.name, { subnet: subnet.range, addresses: chooseAddresses(edge, subnet, promised) }];
  });
  return { edges: Object.fromEntries(edges) };
}

/** A pinned address stays unless somebody else has taken it, as may happen between `down` and `up`. */
export function chooseAddresses(
  { name, zone, sides, pinned }: Pick<Edge, "name" | "zone" | "sides" | "pinned">,
  { range, taken }: Pick<SubnetFacts, "range" | "taken">,
  promised: Set<string>,
): string[] {
  // AWS keeps the first four and the last.
  const usable = Array.from({ length: range.size - 5 }, (_, index) => range.address(range.size - 2 - index));
  return Array.from({ length: sides.length + 1 }, (_, index) => {
    const held = pinned[index];
    if (held && usable.includes(held) && (!taken.has(held) || taken.get(held) === name)) return held;
    const free = usable.find((address) => !taken.has(address) && !promised.has(address));
    if (!free)
      throw new KeelsonError(
        `${range} has no free address for the edge ${name}`,
        `Give ${zone} a larger public subnet.`,
      );
    promised.add(free);
    return free;
  });
}
