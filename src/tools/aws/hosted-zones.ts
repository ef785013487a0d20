import {
  ChangeResourceRecordSetsCommand,
  GetHostedZoneCommand,
  ListResourceRecordSetsCommand,
  type ListResourceRecordSetsRequest,
  type ResourceRecordSet,
  Route53Client,
} from "@aws-sdk/client-route-53";
import type { HostedZoneFacts } from "../../checks/account-facts.js";
import { type DnsZone, isUnder } from "../../cluster/dns.js";
import { type AwsAccess, clientFor, unless } from "./client.js";

/** A request takes at most 1,000 values, with 32,000 characters in all. */
const DELETE_BATCH = 20;

export interface DnsRecord {
  /** In lower case, without the final dot. */
  readonly name: string;
  readonly type: string;
  /** Route 53 deletes a record only if it is given exactly as it was listed. */
  readonly set: ResourceRecordSet;
}

/** Route 53 lists an asterisk as an octal escape. */
const plainName = (name = ""): string => name.toLowerCase().replace(/\.$/, "").replaceAll("\\052", "*");

/** Route 53. */
export class HostedZones {
  readonly #client: Route53Client;

  constructor(access: AwsAccess) {
    this.#client = clientFor(Route53Client, access);
  }

  async describe({ zoneId, domain }: DnsZone): Promise<HostedZoneFacts | "missing"> {
    const found = await unless(this.#client.send(new GetHostedZoneCommand({ Id: zoneId })), "NoSuchHostedZone");
    if (!found) return "missing";
    const name = plainName(found.HostedZone?.Name);
    const isPrivate = found.HostedZone?.Config?.PrivateZone ?? false;
    for (let below = domain; below !== name && isUnder(below, name); below = below.slice(below.indexOf(".") + 1)) {
      const start = { HostedZoneId: zoneId, StartRecordName: below, StartRecordType: "NS", MaxItems: 1 } as const;
      const [next] = (await this.#client.send(new ListResourceRecordSetsCommand(start))).ResourceRecordSets ?? [];
      if (next?.Type === "NS" && plainName(next.Name) === below) return { name, isPrivate, delegated: below };
    }
    return { name, isPrivate };
  }

  /** The records of the domain and of the names below it. A zone that has been deleted has none. */
  async records({ zoneId, domain }: DnsZone): Promise<DnsRecord[]> {
    const records: DnsRecord[] = [];
    // The SDK has no paginator for this call.
    for (let start: Partial<ListResourceRecordSetsRequest> | undefined = {}; start; ) {
      const request: ListResourceRecordSetsCommand = new ListResourceRecordSetsCommand({
        ...start,
        HostedZoneId: zoneId,
      });
      const page = await unless(this.#client.send(request), "NoSuchHostedZone");
      for (const set of page?.ResourceRecordSets ?? [])
        records.push({ name: plainName(set.Name), type: set.Type ?? "", set });
      start = page?.IsTruncated
        ? {
            StartRecordName: page.NextRecordName,
            StartRecordType: page.NextRecordType,
            StartRecordIdentifier: page.NextRecordIdentifier,
          }
        : undefined;
    }
    return records.filter(({ name }) => isUnder(name, domain));
  }

  /** Deletes the records in the given order. */
  async remove(zoneId: string, records: readonly DnsRecord[]): Promise<void> {
    for (let start = 0; start < records.length; start += DELETE_BATCH) {
      const batch = records.slice(start, start + DELETE_BATCH);
      const Changes = batch.map(({ set }) => ({ Action: "DELETE" as const, ResourceRecordSet: set }));
      await this.#client.send(new ChangeResourceRecordSetsCommand({ HostedZoneId: zoneId, ChangeBatch: { Changes } }));
    }
  }
}
