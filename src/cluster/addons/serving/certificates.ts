import { CERT_MANAGER } from "../../../catalog/charts.js";
import { CHALLENGE_PREFIX, changesOnly, namesUnder, zoneArn } from "../../dns.js";
import { regionalAffinity } from "../placement.js";
import { CORE_DNS, OPTIONAL_RELEASE, objectsRelease } from "../release.js";
import { type Addon, upstreamRelease } from "./addon.js";
import { authorityOf, CERTIFICATES_NAMESPACE, ISSUER, issuerObjects } from "./issuers.js";

const name = OPTIONAL_RELEASE.certificates;

const IN_THE_REGION = "A Wavelength or Local Zone can lose its link to the Region.";

export const certificates: Addon = {
  releases(context) {
    const { certificates: written, dns, aws } = context.spec;
    const authority = authorityOf(context.spec);
    if (!written || !authority) return [];
    const usesRoute53 = dns !== undefined && authority !== "self-signed";
    const nodeAffinity = regionalAffinity(context.pools);
    const placed = nodeAffinity && { affinity: { nodeAffinity } };
    const path = ["certificates"];
    return [
      upstreamRelease(context, CERT_MANAGER, written, {
        name,
        namespace: CERTIFICATES_NAMESPACE,
        path,
        role: usesRoute53 ? { name: "certificates", serviceAccount: name } : undefined,
        readyAfter: [CORE_DNS],
        values: {
          crds: { enabled: true, keep: true },
          ingressShim: {
            defaultIssuerName: ISSUER,
            defaultIssuerKind: "ClusterIssuer",
            defaultIssuerGroup: "cert-manager.io",
          },
          ...(usesRoute53 && { serviceAccount: { name }, extraEnv: [{ name: "AWS_REGION", value: aws?.region }] }),
          ...placed,
          webhook: placed,
          cainjector: placed,
          startupapicheck: placed,
        },
      }),
      {
        ...objectsRelease(OPTIONAL_RELEASE.issuers, path, "workloads", issuerObjects(context, authority)),
        own: true,
        needs: name,
        // cert-manager's webhook must admit each of these objects.
        readyAfter: [name],
        goesWith: name,
      },
    ];
  },
  rights: {
    role: "certificates",
    policy({ dns, aws }) {
      if (!dns) return [];
      const challenges = namesUnder(dns.domain).map((pattern) => CHALLENGE_PREFIX + pattern);
      // The issuer names the zone, so cert-manager lists neither zones nor records.
      return [
        {
          Sid: "AnswerChallenges",
          Action: ["route53:ChangeResourceRecordSets"],
          Resource: [zoneArn(aws.partition.id, dns.zoneId)],
          Condition: changesOnly(challenges, ["TXT"], ["UPSERT", "DELETE"]),
        },
        {
          Sid: "AwaitChanges",
          Action: ["route53:GetChange"],
          Resource: [`arn:${aws.partition.id}:route53:::change/*`],
        },
      ];
    },
  },
  reasons: {
    [name]: {
      crds: "The chart installs its CRDs and leaves them when it is removed, so that no Certificate is lost.",
      ingressShim: "An Ingress with the annotation `kubernetes.io/tls-acme` uses the default issuer.",
      serviceAccount: "The IAM role belongs to this ServiceAccount.",
      extraEnv: "Pods cannot read the Region from instance metadata.",
      affinity: IN_THE_REGION,
      "webhook.affinity": IN_THE_REGION,
      "cainjector.affinity": IN_THE_REGION,
      "startupapicheck.affinity": IN_THE_REGION,
    },
    [OPTIONAL_RELEASE.issuers]: {
      objects: "These objects are the default ClusterIssuer, and the certificates that the cluster itself needs.",
    },
  },
};
