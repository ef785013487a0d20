/** What turning `loadBalancers` on or off means for the load balancers that exist. */
import { OPTIONAL_RELEASE, RELEASE } from "../../../cluster/addons/release.js";
import { balancerTags, hasLoadBalancers } from "../../../cluster/load-balancers.js";
import type { AwsCluster } from "../../../cluster/model.js";
import { TAG } from "../../../cluster/names.js";
import type { Change } from "../../../engine/events.js";
import { failure } from "../../../errors.js";
import type { AddonPlan } from "../../../kubernetes/addons/plan.js";
import { VPC } from "../../../render/aws/network.js";
import type { AwsContext } from "../context.js";
import { parseAddress } from "../infrastructure/resource-address.js";
import { addressOf, changesRole, findOwnResources, listResources } from "./sweep.js";

export interface BalancerPlan {
  /** Present when the controller leaves the cluster: the deletions of what it has made. */
  readonly removal?: { readonly changes: readonly Change[]; readonly hasApi: boolean };
  /** The subnets whose deletion waits until the load balancers have left them. */
  readonly heldSubnets: readonly string[];
  readonly notes: readonly string[];
}

interface Planned {
  readonly changes: readonly Change[];
  readonly managed: ReadonlyMap<string, readonly string[]>;
  readonly addons: AddonPlan;
  readonly bootstrapped: boolean;
}

const SUBNET_NOTE = `AWS does not delete a subnet that has a load balancer. Cilium's shared ingress leaves the removed zone by itself. Give any other Service or Ingress the remaining subnets, in the controller's \`subnets\` annotation.`;

function deletesZoneSubnet({ action, address }: Change): boolean {
  const { type, name } = parseAddress(address);
  return action === "delete" && type === "aws_subnet" && /^(public|private)_/.test(name);
}

export async function planBalancers(
  context: AwsContext,
  cluster: AwsCluster,
  { changes, managed, addons, bootstrapped }: Planned,
): Promise<BalancerPlan> {
  const notes = ingressNotes(addons);
  if (changesRole(changes, "create"))
    await refuseUntagged(context, cluster.aws.vpc?.id ?? managed.get(VPC.source)?.[0]);
  if (!changesRole(changes, "delete")) {
    const heldSubnets = hasLoadBalancers(cluster)
      ? changes.filter(deletesZoneSubnet).map(({ address }) => address)
      : [];
    return { heldSubnets, notes: [...notes, ...(heldSubnets.length > 0 ? [SUBNET_NOTE] : [])] };
  }
  // A copy of the controller among the user's charts takes the load balancers over.
  if (cluster.releases.some(({ chart }) => chart.name.includes(OPTIONAL_RELEASE.loadBalancers))) {
    const note = "The load balancers stay, and your own chart of the controller needs an IAM role to manage them.";
    return { heldSubnets: [], notes: [...notes, note] };
  }
  const deletions = (await findOwnResources(context)).map((resource): Change => {
    const { host } = resource;
    return { address: addressOf(resource), action: "delete", ...(host && { loses: `the address ${host}` }) };
  });
  return { removal: { changes: deletions, hasApi: bootstrapped }, heldSubnets: [], notes };
}

function ingressNotes({ releases }: AddonPlan): string[] {
  const values = releases.find(({ release }) => release.name === RELEASE.cilium)?.change.values ?? [];
  const changed = (path: string): boolean => values.some((one) => one.path === `ingressController.${path}`);
  return changed("service.loadBalancerClass") && !changed("enabled")
    ? ["The Service of Cilium's ingress controller is replaced, so the Ingresses get another address."]
    : [];
}

/** The controller would find these resources by its own tag, and then be denied every change to them. */
async function refuseUntagged({ services, session }: AwsContext, vpc: string | undefined): Promise<void> {
  const { name } = session.desired;
  const found = vpc ? await services.controllerResources.of(name) : [];
  const untagged = found.filter((one) => one.vpc === vpc && one.tags[TAG.cluster] !== name);
  if (untagged.length === 0) return;
  const tags = JSON.stringify(balancerTags(name));
  throw failure(
    "name-conflict",
    `Another installation of the AWS Load Balancer Controller has made resources for a cluster named ${name} in ${vpc}, which the role of \`loadBalancers\` could not manage:${listResources(untagged)}`,
    `If they are this cluster's, first run \`keelson up\` with \`defaultTags: ${tags}\` in the values of your own chart. Also give each internal Ingress the annotation \`alb.ingress.kubernetes.io/scheme: internal\`, because \`loadBalancers\` makes the others face the internet. If they are another cluster's, give this cluster another name.`,
  );
}
