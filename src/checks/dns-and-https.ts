/** The rules about the keys `certificates` and `dns` that need no Kubernetes objects. */
import { isOwn, OPTIONAL_RELEASE, type Release, valueAt } from "../cluster/addons/release.js";
import type { Path } from "../config/diagnostic.js";
import type { CommonRule, Finding, Subject } from "./rule.js";

const EMAIL = ["certificates", "email"];
const SELF_SIGNED = ["certificates", "selfSigned"];

/** The names that no public DNS has, because they are reserved or are commonly used within organisations. */
const PRIVATE_SUFFIX = /(^|\.)(test|example|invalid|localhost|local|internal|lan|corp|home|home\.arpa)$/;
const PLACEHOLDER_CONTACT = /^example\.(com|net|org)$/;

const usesAcme = ({ spec: { certificates } }: Subject): boolean =>
  certificates?.email !== undefined && !certificates.selfSigned;

function* solverFaults({ spec: { dns, cilium }, cluster }: Subject): Generator<Finding> {
  const common = { path: ["certificates"], atKey: true, reads: [["dns"], ["cilium"], SELF_SIGNED] };
  const ownCa = "or use `selfSigned: true` in place of `email`";
  const isTalos = cluster.distribution === "talos";
  if (!dns && !cilium?.ingress)
    yield {
      ...common,
      message: "The default issuer has no way to answer Let's Encrypt's challenges",
      hint: `Add ${isTalos ? "" : "`dns` or "}\`cilium.ingress\`, ${ownCa}.`,
    };
  else if (dns && PRIVATE_SUFFIX.test(dns.domain))
    yield {
      ...common,
      severity: "warning",
      message: `${dns.domain} is not in public DNS, so Let's Encrypt issues no certificate for it`,
      hint: `Write a public domain in dns.domain, ${ownCa}.`,
    };
  else if (isTalos)
    yield {
      ...common,
      severity: "warning",
      message: "Let's Encrypt must reach port 80 of Cilium's ingress, whose address is on the host's own network",
      hint: `Forward that port from the hosts' public address and ignore this rule, ${ownCa}.`,
    };
}

const ADDONS = [
  { key: "certificates", chart: OPTIONAL_RELEASE.certificates, oldestMinor: 15 },
  { key: "dns", chart: OPTIONAL_RELEASE.dns, oldestMinor: 21 },
] as const;

/** A second external-dns may serve other domains or another provider. */
function servesEveryZone({ values }: Release): boolean {
  const provider = valueAt(values, ["provider", "name"]) ?? values.provider ?? "aws";
  return provider === "aws" && !/domain-?filter|zone-?id-?filter|exclude-?domains/i.test(JSON.stringify(values));
}

export const dnsAndHttpsRules: readonly CommonRule[] = [
  {
    id: "certificates/issuer",
    severity: "error",
    explanation:
      "The default ClusterIssuer is either Let's Encrypt, with `email` and perhaps `staging`, or a CA of the cluster's own, with `selfSigned`.",
    *find({ spec: { certificates } }) {
      if (!certificates) return;
      const { email, selfSigned, staging } = certificates;
      if (!selfSigned && email === undefined)
        yield {
          path: ["certificates"],
          atKey: true,
          reads: [EMAIL, SELF_SIGNED],
          message: "certificates does not say who issues the certificates",
          hint: "Add `email` for Let's Encrypt, or `selfSigned: true` for a CA of the cluster's own.",
        };
      const [key] = [email !== undefined && "email", staging && "staging"].filter((one) => typeof one === "string");
      if (selfSigned && key)
        yield {
          path: ["certificates", key],
          atKey: true,
          message: `\`${key}\` is for Let's Encrypt, which \`selfSigned\` replaces`,
          hint: `Remove either \`${key}\` or \`selfSigned\`.`,
        };
    },
  },
  {
    id: "certificates/contact",
    severity: "warning",
    explanation:
      "Let's Encrypt refuses an account whose contact is at example.com, example.net, example.org or a domain that is not public. The issuer then never becomes ready.",
    *find(subject) {
      const domain = subject.spec.certificates?.email?.split("@")[1]?.toLowerCase() ?? "";
      if (usesAcme(subject) && (PLACEHOLDER_CONTACT.test(domain) || PRIVATE_SUFFIX.test(domain)))
        yield {
          path: EMAIL,
          message: `Let's Encrypt refuses a contact at ${domain}, so it would issue no certificate`,
          hint: "Before a real `up`, write an address of your own.",
        };
    },
  },
  {
    id: "certificates/no-solver",
    severity: "error",
    mayWarn: true,
    allowable: true,
    explanation:
      "Let's Encrypt issues a certificate once the cluster proves that it controls the name: with a record in the zone of `dns`, or with an answer from `cilium.ingress` on port 80. Either must be reachable from the internet.",
    find: (subject) => (usesAcme(subject) ? solverFaults(subject) : []),
  },
  ...ADDONS.flatMap(({ key, chart, oldestMinor }): CommonRule[] => [
    {
      id: `${key}/version`,
      severity: "error",
      explanation: `Keelson sets values that the ${chart} chart has understood since version 1.${oldestMinor}.`,
      *find({ spec }) {
        const [major = Number.NaN, minor = 0] = spec[key]?.version?.replace(/^v/, "").split(".").map(Number) ?? [];
        if (major < 1 || (major === 1 && minor < oldestMinor))
          yield {
            path: [key, "version"],
            message: `This version of the ${chart} chart does not understand the values that Keelson sets`,
            hint: `Write a version from 1.${oldestMinor} onwards, or remove the key.`,
          };
      },
    },
    {
      id: `${key}/second-copy`,
      severity: "error",
      allowable: true,
      explanation: `\`${key}\` installs ${chart}. A second copy, as a chart or as an EKS add-on, would compete with it for the same ${key === "dns" ? "records" : "CRDs and Certificates"}.`,
      *find({ spec, cluster }) {
        if (!spec[key]) return;
        // `chart/reserved-name` reports a release that has the add-on's own name.
        const charts = cluster.releases.filter(
          (one) => !isOwn(one) && one.name !== chart && one.chart.kind === "remote" && one.chart.name === chart,
        );
        const copies: Path[] = [
          ...charts.filter((one) => key !== "dns" || servesEveryZone(one)).map(({ path }) => path),
          ...(spec.eks?.addons?.[chart] ? [["eks", "addons", chart]] : []),
        ];
        for (const path of copies)
          yield {
            path,
            atKey: true,
            message: `\`${key}\` installs ${chart} already`,
            hint: `Remove this copy, and move its values to ${key}.values. To keep the copy instead, remove \`${key}\`.`,
          };
      },
    },
  ]),
];
