/** The kubelet's settings that count on something else in the cluster: a DNS server, or an approver of certificates. */

import { isOwn } from "../../cluster/addons/release.js";
import { quote } from "../../words.js";
import { isAddress } from "../api/validation/formats.js";
import type { ContentSubject } from "../content.js";
import { chartNameOf } from "../kinds/known-charts.js";
import type { Objects } from "../objects/objects.js";
import type { Kubelet } from "./kubelet.js";
import { dnsAddress } from "./kubelet-defaults.js";
import { type Problem, problem } from "./problem.js";

const DNS_CACHE = /node-?local-?dns|dns-node-cache|node-cache/;
const APPROVER = /(csr|cert|certificate|serving|kubelet)-(auto-?)?approver|rubber-stamp|talos-(cloud-controller|ccm)/;

function knownObjects({ objects, offer }: ContentSubject): Objects[] {
  return offer.live ? [objects, offer.live] : [objects];
}

/** Whether a chart, a workload or a manifest that Talos applies has a name or an image like this. */
function runs(subject: ContentSubject, pattern: RegExp): boolean {
  const { cluster } = subject;
  const workloads = knownObjects(subject).flatMap((objects) => objects.workloads);
  const patches = cluster.distribution === "talos" ? cluster.controlPlane.patches : [];
  return [
    ...cluster.releases.flatMap((release) => [release.name, chartNameOf(release)]),
    ...workloads.flatMap(({ placed, pod }) => [placed.name, ...pod.containers.map(({ image = "" }) => image)]),
    ...patches.map(({ text }) => text.replace(/(^|\s)#.*/g, "")),
  ].some((name) => pattern.test(name));
}

function servesDns(subject: ContentSubject, address: string): boolean {
  const whole = new RegExp(`(?<![\\d.])${address.replaceAll(".", "\\.")}(?!\\d)`);
  const names = (value: unknown): boolean => whole.test(JSON.stringify(value));
  return (
    (address.startsWith("169.254.") && runs(subject, DNS_CACHE)) ||
    subject.offer.unrendered.some(
      (release) => !isOwn(release) && /dns/.test(chartNameOf(release)) && names(release.values),
    ) ||
    knownObjects(subject).some(
      (objects) =>
        objects
          .ofKind("Service")
          .some(({ object: { spec } }) => names([spec?.clusterIP, spec?.externalIPs, spec?.loadBalancerIP])) ||
        objects.ofKind("DaemonSet.apps").some(({ object }) => names(object.spec?.template.spec?.containers ?? [])),
    )
  );
}

export function* dnsProblems(kubelet: Kubelet, subject: ContentSubject): Generator<Problem> {
  const { cluster, offer } = subject;
  const { written, placeOf } = kubelet.settings;
  const own = dnsAddress(cluster);
  const hint = `Write ${own}, or leave clusterDNS out.`;
  const place = placeOf("clusterDNS");
  const isEmpty = written.clusterDNS === null || JSON.stringify(written.clusterDNS) === "[]";
  if (place && isEmpty && cluster.distribution !== "talos")
    yield problem(
      "kubelet/cluster-dns",
      place,
      "Pods get no address of the cluster's DNS, so they resolve no Service",
      hint,
    );
  for (const [index, address] of kubelet.list("clusterDNS").entries()) {
    const at = placeOf("clusterDNS", index);
    if (!at || typeof address !== "string" || address === own) continue;
    if (!isAddress(address))
      yield problem(
        "kubelet/cluster-dns",
        at,
        `The kubelet ignores ${quote(address)} in clusterDNS, which is not an IP address`,
        hint,
      );
    else if (!servesDns(subject, address))
      yield problem(
        "kubelet/cluster-dns",
        at,
        `Pods would send their DNS queries to ${address}, but CoreDNS is at ${own} in the Service range ${cluster.network.services}`,
        `${hint} ${offer.mayExistElsewhere("a DNS server or cache at that address")}`,
      );
  }
}

function hasApprover(subject: ContentSubject): boolean {
  const mayApprove = subject.objects
    .ofKind("ClusterRole.rbac.authorization.k8s.io")
    .some(({ object: { rules = [] } }) =>
      rules.some(
        ({ verbs, resources, resourceNames = ["kubernetes.io/*"] }) =>
          verbs.includes("approve") &&
          resources?.includes("signers") &&
          resourceNames.some((name) => /^kubernetes\.io\/(\*|kubelet-serving)$/.test(name)),
      ),
    );
  return mayApprove || runs(subject, APPROVER);
}

export function* approverProblems({ settings }: Kubelet, subject: ContentSubject): Generator<Problem> {
  const place = settings.written.serverTLSBootstrap === true && settings.placeOf("serverTLSBootstrap");
  if (place && !subject.cluster.eks && !hasApprover(subject))
    yield problem(
      "kubelet/serving-certificate",
      place,
      "The kubelet requests its serving certificate and nothing approves the request, so logs, exec and metrics fail",
      `Set \`metrics: true\`, which installs an approver, add one of your own, such as the chart kubelet-csr-approver, or remove the setting. ${subject.offer.mayExistElsewhere("an approver")}`,
    );
}
