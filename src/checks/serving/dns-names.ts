/** Hosts for which external-dns would create no record. */
import { OPTIONAL_RELEASE } from "../../cluster/addons/release.js";
import { isUnder } from "../../cluster/dns.js";
import type { Path } from "../../config/diagnostic.js";
import type { ContentRule, ContentSubject } from "../content.js";
import { isUsers } from "../objects/objects.js";
import { at, describe, type Placed } from "../objects/placed.js";
import { annotationsOf, EDIT_IN_PLACE, usersIngresses } from "./issuer-requests.js";

const PREFIX = "external-dns.alpha.kubernetes.io/";
const HOSTNAME = `${PREFIX}hostname`;

type Host = readonly [placed: Placed<unknown>, host: string, field: Path];

function annotatedHosts(subject: ContentSubject): Host[] {
  return [...usersIngresses(subject), ...subject.objects.ofKind("Service").filter(isUsers)].flatMap((placed) => {
    const names = placed.object.metadata?.annotations?.[HOSTNAME]?.split(",") ?? [];
    const hosts = names.map((name) => name.trim().toLowerCase().replace(/\.$/, "")).filter(Boolean);
    return hosts.map((host): Host => [placed, host, ["metadata", "annotations", HOSTNAME]]);
  });
}

/** Leaves out an Ingress whose annotations show that its hosts are meant to have their records elsewhere. */
function ingressHosts(subject: ContentSubject): Host[] {
  return usersIngresses(subject).flatMap((ingress) => {
    const annotations = annotationsOf(ingress);
    if (annotations[EDIT_IN_PLACE] || annotations[`${PREFIX}ingress-hostname-source`] === "annotation-only") return [];
    return (ingress.object.spec?.rules ?? []).flatMap(({ host }, index): Host[] =>
      host ? [[ingress, host, ["spec", "rules", index, "host"]]] : [],
    );
  });
}

export const dnsNameRule: ContentRule = {
  id: "dns/no-record",
  severity: "warning",
  explanation:
    "external-dns creates a record for each host of an Ingress, and for each name in its `hostname` annotation, but only under `dns.domain`. It passes over any other name without a word.",
  *find(subject) {
    const { spec, cluster, offer } = subject;
    const domain = spec.dns?.domain;
    if (!domain && offer.has(OPTIONAL_RELEASE.dns)) return;
    const install = cluster.distribution === "talos" ? "Install external-dns as a chart" : "Add the key `dns`";
    const reported = new Set<unknown>();
    for (const [placed, host, field] of [...annotatedHosts(subject), ...(domain ? ingressHosts(subject) : [])]) {
      if (reported.has(placed) || (domain && isUnder(host, domain))) continue;
      reported.add(placed);
      yield {
        ...at(placed, ...field),
        message: `${describe(placed)} gets no DNS record for ${host}, ${domain ? `which is not under ${domain}` : "because the cluster file does not install external-dns"}`,
        hint: domain
          ? `Use a name under ${domain}. This is no mistake if you create the record by other means.`
          : `${install}. ${offer.mayExistElsewhere("external-dns")}`,
        reads: [["dns"], ["charts"]],
      };
    }
  },
};
