import { orUnanswered } from "../../../checks/account-facts.js";
import { diagnoseNewZone } from "../../../checks/preflight.js";
import { isSameZone } from "../../../cluster/dns.js";
import type { AwsSpec } from "../../../config/schema/cluster.js";
import type { UpRequest } from "../../../engine/target.js";
import type { AwsContext } from "../context.js";
import { refuseOrWarn } from "../preflight.js";

/** Applies the online rule about the hosted zone when a running cluster gets a zone or a domain that it did not have. */
export async function checkNewZone(context: AwsContext, request: UpRequest): Promise<string[]> {
  const { project, record, desired: cluster } = context.session;
  const { dns } = cluster;
  if (!dns || record?.dnsZones?.some((zone) => isSameZone(zone, dns))) return [];
  const facts = { hostedZone: await orUnanswered(context.services.hostedZones.describe(dns)) };
  const spec = project.content?.spec as AwsSpec;
  return refuseOrWarn(context, request, diagnoseNewZone(project, { spec, cluster, facts }));
}
