import { EXTERNAL_DNS } from "../../../catalog/charts.js";
import { changesOnly, HOST_TYPES, namesUnder, ownershipPrefix, WILDCARD_LABEL, zoneArn } from "../../dns.js";
import { fromOutput } from "../output-values.js";
import { regionalAffinity } from "../placement.js";
import { CORE_DNS, OPTIONAL_RELEASE } from "../release.js";
import { type Addon, upstreamRelease } from "./addon.js";

const name = OPTIONAL_RELEASE.dns;

export const dns: Addon = {
  releases(context) {
    const { dns: written, aws } = context.spec;
    if (!written) return [];
    const nodeAffinity = regionalAffinity(context.pools);
    return [
      upstreamRelease(context, EXTERNAL_DNS, written, {
        name,
        namespace: "kube-system",
        path: ["dns"],
        role: { name: "dns", serviceAccount: name },
        readyAfter: [CORE_DNS],
        upgradesCrds: true,
        values: {
          serviceAccount: { name },
          provider: { name: "aws" },
          env: [{ name: "AWS_REGION", value: aws?.region }],
          domainFilters: [written.domain],
          policy: "sync",
          triggerLoopOnEvent: true,
          registry: "txt",
          txtOwnerId: fromOutput("dns_owner"),
          txtPrefix: ownershipPrefix("%{record_type}"),
          extraArgs: {
            "zone-id-filter": written.zoneId,
            "aws-zone-match-parent": true,
            "txt-wildcard-replacement": WILDCARD_LABEL,
          },
          affinity: nodeAffinity && { nodeAffinity },
        },
      }),
    ];
  },
  rights: {
    role: "dns",
    policy({ dns: zone, aws }) {
      if (!zone) return [];
      const Resource = [zoneArn(aws.partition.id, zone.zoneId)];
      return [
        // external-dns finds its zone in the list of all zones, which IAM cannot limit.
        { Sid: "FindZone", Action: ["route53:ListHostedZones"], Resource: ["*"] },
        { Sid: "ReadRecords", Action: ["route53:ListResourceRecordSets"], Resource },
        {
          Sid: "ChangeRecords",
          Action: ["route53:ChangeResourceRecordSets"],
          Resource,
          Condition: changesOnly(namesUnder(zone.domain), [...HOST_TYPES, "TXT"], ["CREATE", "UPSERT", "DELETE"]),
        },
      ];
    },
  },
  reasons: {
    [name]: {
      serviceAccount: "The IAM role belongs to this ServiceAccount.",
      provider: "The zone is in Route 53.",
      env: "Pods cannot read the Region from instance metadata.",
      domainFilters: "The IAM role may change only names under the domain.",
      policy: "A record is deleted with its Ingress or Service, so that no name points at a released address.",
      triggerLoopOnEvent: "A new host gets its record at once, instead of at the next poll.",
      registry: "A TXT record names each record's owner. external-dns and `down` change only this cluster's records.",
      txtOwnerId: "The account, the Region and the name tell this cluster from every other one in the zone.",
      txtPrefix: "With this prefix, the TXT record of the domain itself is under the domain too.",
      "extraArgs.zone-id-filter": "The IAM role may read and change only this zone.",
      "extraArgs.aws-zone-match-parent": "The domain may be a name within the zone.",
      "extraArgs.txt-wildcard-replacement": "An asterisk is valid only as the first label of a name.",
      affinity: "A Wavelength or Local Zone can lose its link to the Region.",
    },
  },
};
