/** Keelson checks the hosted zone, and deletes the cluster's records. Only the controllers' roles create any. */
import { changesOnly, HOST_TYPES, namesUnder, zoneArn } from "../dns.js";
import type { AwsCluster } from "../model.js";
import { actionsOf, type Grant, grant } from "./grant.js";

export function dnsGrants({ dns, aws }: AwsCluster): Grant[] {
  if (!dns) return [];
  const zone = [zoneArn(aws.partition.id, dns.zoneId)];
  const deletions = changesOnly(namesUnder(dns.domain), [...HOST_TYPES, "TXT"], ["DELETE"]);
  return [
    ...grant("ReadHostedZone", actionsOf("route53", "GetHostedZone", "ListResourceRecordSets"), zone),
    ...grant("DeleteRecords", ["route53:ChangeResourceRecordSets"], zone, deletions),
  ];
}
