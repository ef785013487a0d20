/** Deletes the resources of the cluster's load balancer controller by their tags, without the controller's help. */
import { BALANCER_ROLE, balancerTags } from "../../../cluster/load-balancers.js";
import { TAG } from "../../../cluster/names.js";
import type { Change } from "../../../engine/events.js";
import { pending, waitFor } from "../../../engine/wait-for.js";
import { failure } from "../../../errors.js";
import { identifier } from "../../../format/hcl/syntax.js";
import { address } from "../../../render/aws/declare.js";
import type { ControllerResource } from "../../../tools/aws/controller-resources.js";
import type { AwsContext } from "../context.js";

/** AWS keeps a deleted load balancer's network interfaces, and so its security groups, for some minutes. */
const RELEASE_TIMEOUT_SECONDS = 600;
const INTERVAL_MS = 10_000;

/** The controller's role exists for as long as `loadBalancers` is on, so a change to it marks the start and the end. */
export function changesRole(changes: readonly Change[], action: Change["action"]): boolean {
  const role = address("aws_iam_role", identifier(BALANCER_ROLE)).source;
  return changes.some((change) => change.address === role && change.action === action);
}

export const addressOf = ({ kind, name }: ControllerResource): string => `${kind}.${name}`;

export const listResources = (resources: readonly ControllerResource[]): string =>
  resources.map((one) => `\n  ${addressOf(one)}  ${one.id}`).join("");

/** The owner tag tells these resources from those of a cluster with the same name and another state. */
export async function findOwnResources({ services, session }: AwsContext): Promise<ControllerResource[]> {
  const { name } = session.desired;
  const wanted = Object.entries({ ...balancerTags(name), [TAG.owner]: session.owner });
  const found = await services.controllerResources.of(name);
  return found.filter(({ tags }) => wanted.every(([key, value]) => tags[key] === value));
}

/** Deletes what can be deleted now, and gives the rest. */
export async function sweepOnce(context: AwsContext): Promise<ControllerResource[]> {
  const { services, session } = context;
  const resources = await findOwnResources(context);
  if (resources.length === 0) return [];
  // A security group cannot be deleted while a rule of the workers' group admits it.
  for (const rule of await services.securityGroups.rulesOf(session.owner))
    if (!rule.tags[TAG.owner] && resources.some(({ id }) => id === rule.peer))
      await services.securityGroups.revoke(rule);
  const left: ControllerResource[] = [];
  for (const resource of resources) if (!(await services.controllerResources.remove(resource))) left.push(resource);
  return left;
}

/** Deletes everything, and waits for what is still in use. */
export async function sweepBalancers(context: AwsContext): Promise<void> {
  await waitFor(context.run, {
    seconds: Math.min(RELEASE_TIMEOUT_SECONDS, context.session.timeoutSeconds),
    intervalMs: INTERVAL_MS,
    async look() {
      const left = await sweepOnce(context);
      return (
        left.length === 0 ||
        pending(`These resources of the load balancer controller are in use:${listResources(left)}`)
      );
    },
    onTimeout(reason) {
      throw failure(
        "leftovers",
        reason,
        "Remove what uses them, such as a VPC endpoint service or another security group's rule. Then run the command again.",
      );
    },
  });
}
