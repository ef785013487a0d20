import { isUnder } from "../cluster/dns.js";
import { type AccountFacts, FailedLookup } from "./account-facts.js";
import type { AwsSubject, Rule } from "./rule.js";

export interface HostedZoneSubject extends AwsSubject {
  readonly facts: Pick<AccountFacts, "hostedZone">;
}

const ZONE = ["dns", "zoneId"];
const DOMAIN = ["dns", "domain"];

export const hostedZoneRule: Rule<HostedZoneSubject> = {
  id: "online/hosted-zone",
  severity: "error",
  explanation:
    "The hosted zone must be in the cluster's account, and must be the one that answers for `dns.domain`. Let's Encrypt cannot see a private zone. external-dns and cert-manager become ready all the same, and only their logs would show the mistake.",
  *find({ spec: { dns, certificates }, facts: { hostedZone: zone } }) {
    if (!dns || !zone || zone instanceof FailedLookup) return;
    const { zoneId, domain } = dns;
    if (zone === "missing") {
      const hint = "Write an id from `aws route53 list-hosted-zones`, or create the zone first.";
      yield { path: ZONE, message: `The account has no hosted zone ${zoneId}`, hint };
      return;
    }
    if (!isUnder(domain, zone.name))
      yield {
        path: DOMAIN,
        reads: [ZONE],
        message: `The hosted zone ${zoneId} is for ${zone.name}, which does not contain ${domain}`,
        hint: `Write ${zone.name} or a name below it, or the id of the zone that contains ${domain}.`,
      };
    if (zone.delegated)
      yield {
        path: ZONE,
        reads: [DOMAIN],
        message: `The hosted zone ${zoneId} delegates ${zone.delegated} to other name servers, so nobody would see the cluster's records`,
        hint: `Write the id of the zone for ${zone.delegated}, or delete that NS record.`,
      };
    if (zone.isPrivate && certificates && !certificates.selfSigned)
      yield {
        path: ZONE,
        reads: [["certificates", "selfSigned"]],
        message: `The hosted zone ${zoneId} is private, so Let's Encrypt cannot see the answers to its challenges`,
        hint: "Write the id of a public zone, or use `certificates: {selfSigned: true}`.",
      };
  },
};
