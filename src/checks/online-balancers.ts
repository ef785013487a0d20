/** Predicts the subnets that the AWS Load Balancer Controller discovers in an existing VPC. */
import { kindOf } from "../catalog/wavelength-and-local-zones.js";
import { balancerSubnets, defaultScheme, type Scheme } from "../cluster/load-balancers.js";
import { listOf } from "../words.js";
import type { SubnetFacts, VpcFacts } from "./account-facts.js";
import type { VpcSubject } from "./online-vpc.js";
import type { Rule } from "./rule.js";

const FREE_ADDRESSES = 8;

const roleTag = (scheme: Scheme): string => `kubernetes.io/role/${scheme === "internal" ? "internal-elb" : "elb"}`;

/** The subnets with the scheme's role tag, or else all those whose routes suit it, and of these one in each zone. */
function discover({ subnets }: VpcFacts, scheme: Scheme, clusterTag: string): Map<string, string> {
  const all = [...subnets].sort(([a], [b]) => (a < b ? -1 : 1));
  const tagged = all.filter(([, { tags }]) => ["", "1"].includes(tags?.[roleTag(scheme)] ?? "absent"));
  const isPublic = ({ defaultRoute }: SubnetFacts): boolean => defaultRoute?.startsWith("igw-") === true;
  const candidates = tagged.length > 0 ? tagged : all.filter(([, one]) => isPublic(one) === (scheme !== "internal"));
  const roomy = candidates.filter(([, { available }]) => available >= FREE_ADDRESSES);
  const chosen = new Map<string, string>();
  for (const [id, { zone }] of [...roomy.filter(([, { tags }]) => tags?.[clusterTag] !== undefined), ...roomy])
    if (!chosen.has(zone)) chosen.set(zone, id);
  return chosen;
}

function faultOf(
  chosen: ReadonlyMap<string, string>,
  named: readonly string[],
  { subnets }: VpcFacts,
): string | undefined {
  const outlying = [...chosen].flatMap(([zone, id]) => (kindOf(zone) === "availability" ? [] : id));
  if (outlying.length > 0) return `fails on ${listOf(outlying)}, in a Wavelength or Local Zone`;
  const zoneOf = (id: string): string => subnets.get(id)?.zone ?? "";
  const missed = named.filter((id) => subnets.has(id) && chosen.get(zoneOf(id)) !== id);
  const outcomes = missed.map((id) => `${chosen.get(zoneOf(id)) ?? "no subnet"} instead of ${id}`);
  return missed.length > 0 ? `finds ${listOf(outcomes)}` : undefined;
}

export const balancerSubnetRule: Rule<VpcSubject> = {
  id: "online/balancer-subnets",
  severity: "warning",
  explanation:
    "For a Service or an Ingress that lists no subnets, the AWS Load Balancer Controller chooses among all subnets of the VPC: by their role tags, or by their routes if none has such a tag. Keelson does not tag the subnets of an existing VPC. Cilium's shared ingress lists its subnets, and is not affected.",
  *find({ spec, cluster, vpc }) {
    if (!spec.loadBalancers || vpc === "missing") return;
    for (const scheme of new Set([defaultScheme(spec), "internal"] as const)) {
      const named = balancerSubnets(spec, scheme);
      const fault = faultOf(discover(vpc, scheme, cluster.names.kubernetesTag), named, vpc);
      if (fault)
        yield {
          path: ["loadBalancers"],
          atKey: true,
          message: `For an ${scheme} load balancer, the controller's discovery of subnets ${fault}`,
          hint: `Ask the VPC's owner to tag ${listOf(named)} with ${roleTag(scheme)}=1 and ${cluster.names.kubernetesTag}=shared, or list those subnets in the controller's \`subnets\` annotation on each Service and Ingress.`,
        };
    }
  },
};
