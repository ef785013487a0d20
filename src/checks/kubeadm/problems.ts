/** Makes one pass over the configuration of the kubelets, kubeadm and the control plane. */
import { GATES } from "../../catalog/components.generated.js";
import { kubeletMaySet } from "../../catalog/kubernetes.js";
import { tableOf } from "../../catalog/minor-table.js";
import { quote } from "../../words.js";
import type { ContentSubject } from "../content.js";
import { configurationProblems } from "./configuration.js";
import { controlPlaneComponents, flagNamed } from "./control-plane.js";
import { etcdProblems } from "./etcd-flags.js";
import { flagValueProblems } from "./flag-values.js";
import { badFlag, flagProblems } from "./flags.js";
import { gateProblems, gatesOfFlags } from "./gates.js";
import { pairsOf } from "./go-values.js";
import { issuerProblems } from "./issuer.js";
import { Kubelet } from "./kubelet.js";
import { evictionProblems } from "./kubelet-eviction.js";
import { kubeletFieldProblems } from "./kubelet-fields.js";
import { managerProblems } from "./kubelet-managers.js";
import { approverProblems, dnsProblems } from "./kubelet-neighbours.js";
import { reservationProblems } from "./kubelet-reservations.js";
import { type KubeletSettings, kubeletSettings } from "./kubelet-settings.js";
import { validationProblems } from "./kubelet-validation.js";
import { missingFileProblems, stockImageProblems } from "./missing-files.js";
import { nodePortProblems } from "./node-ports.js";
import { asWarning, type Problem, problem } from "./problem.js";
import { reliedOnByKubeadm, reliedOnByKubelet } from "./relied-on.js";
import { staticPodProblems } from "./static-pods.js";
import { distinct } from "./written.js";

/** Talos's own rules look at its --node-labels. */
function* labelProblems({ flags }: KubeletSettings): Generator<Problem> {
  for (const flag of flags.filter(({ name }) => name === "node-labels"))
    for (const [key, value] of pairsOf(flag.value))
      if (value === undefined || !kubeletMaySet(key))
        yield badFlag(
          flag,
          "kubelet",
          `cannot have the label ${quote(key)}`,
          "Write key=value, outside the domains kubernetes.io and k8s.io.",
        );
}

function kubeletProblems(settings: KubeletSettings, subject: ContentSubject): Problem[] {
  const { layers, flags, written, group, minor } = settings;
  if (layers.length + flags.length + Object.keys(written).length === 0) return [];
  const { cluster } = subject;
  const kubelet = new Kubelet(settings);
  const found = [
    ...kubeletFieldProblems(kubelet, cluster),
    ...flagProblems(flags, "kubelet", minor),
    ...(cluster.distribution === "talos" ? [] : labelProblems(settings)),
    ...gateProblems(kubelet.gates, "kubelet", minor),
    ...validationProblems(kubelet),
    ...evictionProblems(kubelet),
    ...managerProblems(kubelet),
    ...reservationProblems(kubelet, cluster),
    ...stockImageProblems(kubelet, cluster),
    ...dnsProblems(kubelet, subject),
    ...approverProblems(kubelet, subject),
    ...reliedOnByKubelet(kubelet, cluster),
  ];
  // `up` starts no kubelet in a pool that may be empty.
  return group.role === "worker" && group.min === 0 ? found.map(asWarning) : found;
}

function* controlPlaneProblems(subject: ContentSubject): Generator<Problem> {
  const { cluster } = subject;
  const { minor } = cluster.version;
  for (const component of controlPlaneComponents(cluster).filter(({ flags }) => flags.length > 0)) {
    const { name, flags } = component;
    const gates = gatesOfFlags(flags, name, minor);
    const emulated = flagNamed(flags, "emulated-version");
    yield* flagProblems(flags, name, minor);
    yield* flagValueProblems(component, cluster);
    yield* missingFileProblems(component, cluster);
    if (emulated && gates.length > 0)
      yield problem(
        "escape/unchecked",
        emulated.place,
        `\`check\` cannot validate the feature gates of ${name} for an emulated version`,
        "Look the gates up in the reference of the emulated version.",
      );
    else yield* gateProblems(gates, name, minor);
    const authority = flagNamed(flags, "kubelet-certificate-authority");
    if (
      authority?.value &&
      kubeletSettings(subject).some(({ merged }) => !merged.serverTLSBootstrap && !merged.tlsCertFile)
    )
      yield problem(
        "kubelet/serving-certificate",
        authority.place,
        "The API server verifies the kubelets' certificates, but some are self-signed, so logs and exec fail",
        "Set `metrics: true`, which has the cluster's CA sign those certificates, or remove the flag.",
      );
  }
}

function findProblems(subject: ContentSubject): Problem[] {
  const { cluster, spec } = subject;
  const isPatched = cluster.distribution === "kubeadm" && cluster.patches.length > 0;
  const hasKubelets =
    isPatched || cluster.distribution === "talos" || Object.values(spec.pools ?? {}).some((pool) => "kubelet" in pool);
  const found = distinct([
    ...(hasKubelets ? kubeletSettings(subject).flatMap((settings) => kubeletProblems(settings, subject)) : []),
    ...(isPatched
      ? [
          ...configurationProblems(cluster),
          ...staticPodProblems(cluster),
          ...reliedOnByKubeadm(cluster),
          ...issuerProblems(cluster),
        ]
      : []),
    ...controlPlaneProblems(subject),
    ...etcdProblems(cluster),
    ...nodePortProblems(subject),
  ]);
  // A version newer than every table may accept what the older ones refuse.
  return found.length > 0 && cluster.version.minor > tableOf(GATES).newest ? found.map(asWarning) : found;
}

const found = new WeakMap<ContentSubject, Problem[]>();

export function problemsOf(subject: ContentSubject): readonly Problem[] {
  const problems = found.get(subject) ?? findProblems(subject);
  found.set(subject, problems);
  return problems;
}
