/** Stands in for external-dns and cert-manager, by making the calls that their source makes to Route 53. */
import * as route53 from "@aws-sdk/client-route-53";
import { CHALLENGE_PREFIX, ownershipName } from "../../cluster/dns.js";
import { type AwsAccess, clientFor } from "../../tools/aws/client.js";

type RecordSet = route53.ResourceRecordSet;

/** An IP address, or a load balancer's name with the id of the zone that serves it. */
export type DnsTarget = string | { readonly DNSName: string; readonly HostedZoneId: string };

const valued = (Name: string, Type: route53.RRType, Value: string, TTL = 300): RecordSet => ({
  Name,
  Type,
  TTL,
  ResourceRecords: [{ Value }],
});

/** The records that external-dns keeps for one host, with their TXT records. */
export function recordsOfHost(host: string, target: DnsTarget, owner: string): RecordSet[] {
  const labels = `"heritage=external-dns,external-dns/owner=${owner},external-dns/resource=ingress/default/stand-in"`;
  const proof = (type: string): RecordSet => valued(ownershipName(host, type), "TXT", labels);
  if (typeof target === "string") return [valued(host, "A", target), proof("A")];
  const alias = { Name: host, AliasTarget: { ...target, EvaluateTargetHealth: true } };
  return [{ ...alias, Type: "A" }, { ...alias, Type: "AAAA" }, proof("CNAME"), proof("AAAA")];
}

/** The record with which cert-manager answers a DNS-01 challenge. */
export const challengeRecord = (host: string, key: string): RecordSet => ({
  ...valued(`${CHALLENGE_PREFIX}${host}.`, "TXT", `"${key}"`, 10),
  MultiValueAnswer: true,
  SetIdentifier: `"${key}"`,
});

export async function changeRecords(
  access: AwsAccess,
  HostedZoneId: string,
  Action: route53.ChangeAction,
  records: readonly RecordSet[],
): Promise<string | undefined> {
  const ChangeBatch = { Changes: records.map((ResourceRecordSet) => ({ Action, ResourceRecordSet })) };
  const command = new route53.ChangeResourceRecordSetsCommand({ HostedZoneId, ChangeBatch });
  return (await clientFor(route53.Route53Client, access).send(command)).ChangeInfo?.Id;
}

/** One round of external-dns: it lists the zones and the zone's records, and then sends its changes as one batch. */
export async function syncAsExternalDns(
  access: AwsAccess,
  HostedZoneId: string,
  action: route53.ChangeAction,
  records: readonly RecordSet[],
): Promise<void> {
  const client = clientFor(route53.Route53Client, access);
  await client.send(new route53.ListHostedZonesCommand({}));
  await client.send(new route53.ListResourceRecordSetsCommand({ HostedZoneId, MaxItems: 300 }));
  await changeRecords(access, HostedZoneId, action, records);
}

/** cert-manager presents an answer, and later deletes it. It waits for each of the two changes. */
export async function answerAsCertManager(access: AwsAccess, zoneId: string, record: RecordSet): Promise<void> {
  for (const action of ["UPSERT", "DELETE"] as const) {
    const Id = await changeRecords(access, zoneId, action, [record]);
    await clientFor(route53.Route53Client, access).send(new route53.GetChangeCommand({ Id }));
  }
}
