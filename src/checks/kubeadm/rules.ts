import type { ContentRule } from "../content.js";
import type { RuleId } from "./problem.js";
import { problemsOf } from "./problems.js";

function warning(id: RuleId, explanation: string): ContentRule {
  return {
    id,
    severity: "warning",
    explanation,
    find: (subject) => problemsOf(subject).filter(({ rule }) => rule === id),
  };
}

/** These rules rest on tables of what each minor accepts. */
function error(id: RuleId, explanation: string): ContentRule {
  return { ...warning(id, explanation), severity: "error", allowable: true, mayWarn: true };
}

const unchecked = warning(
  "escape/unchecked",
  "`check` cannot validate `aws.extraTofu`, the flags of an etcd image of your own, or a field, flag or feature gate that its tables lack when the Kubernetes version is newer than they are. This warning names each such setting, and says how to try it.",
);

export const kubeadmRules: readonly ContentRule[] = [
  error(
    "kubelet/does-not-start",
    "The kubelet exits when a field has the wrong type or fails its validation, or when it reserves more than the machine has. The rule judges your fields and flags together with the distribution's defaults, for the kubelet's own version. It only warns about a pool that may have no nodes.",
  ),
  warning(
    "kubelet/ignored-field",
    "The kubelet starts, but ignores a field that its version does not have, that a flag overrides, or that needs another setting. Field names are case-sensitive.",
  ),
  warning(
    "kubelet/cluster-dns",
    "`clusterDNS` is where pods send their DNS queries. CoreDNS has the tenth address of `network.services`, and any other address needs a Service or a node-local cache that answers there.",
  ),
  warning(
    "kubelet/serving-certificate",
    "With `serverTLSBootstrap`, a kubelet has no serving certificate until its request is approved, and only EKS approves such requests by itself. `metrics` installs an approver. Without that setting, the certificate is self-signed and the API server cannot verify it.",
  ),
  error(
    "component/feature-gate",
    "The kubelet, the control plane's components and kubeadm exit on a feature gate that their version does not have. The components also exit on a locked gate with the other value, and on a gate whose dependency is off. kubeadm's `featureGates` takes only kubeadm's own gates.",
  ),
  error(
    "component/flag",
    "The kubelet, the control plane's components and etcd exit on a flag that their version does not have, on a value that they cannot use, and on flags that conflict.",
  ),
  error(
    "component/missing-file",
    "A control-plane component runs in a static Pod, so a file that a flag names must be mounted into the Pod and must be on the node before the component starts. A mounted file that nothing is known to create is a warning.",
  ),
  warning(
    "component/node-port-range",
    "The API server's `service-node-port-range` and Cilium's `nodePort.range` are separate settings, and a node port outside Cilium's range is not served. On kubeadm, the security groups admit the edges only to the default range.",
  ),
  error(
    "kubeadm/configuration",
    "kubeadm refuses a configuration whose fields have the wrong types for v1beta4 or fail its validation. It ignores an unknown field, which is a warning.",
  ),
  error(
    "kubeadm/static-pod",
    "A patch of kind Pod is a strategic merge patch: it needs the Pod's types, finds a container by its name, and replaces `command` as a whole. An unknown field is dropped, which is a warning.",
  ),
  error(
    "kubeadm/token-issuer",
    "On kubeadm, pods get their roles with tokens that the API server signs with sa.key under the cluster's own issuer. A patch that signs with another key, replaces the API server's command or turns off the admission of those tokens leaves every pod without its role. An issuer of your own stays accepted but signs no more, which is a warning.",
  ),
  warning(
    "escape/relied-on",
    "Your value differs from Keelson's, but other layers of the cluster still assume Keelson's value for this key.",
  ),
  {
    ...unchecked,
    *find(subject) {
      const path = ["aws", "extraTofu"];
      if (subject.cluster.distribution !== "talos" && subject.cluster.aws.extraTofu.length > 0)
        yield {
          path,
          atKey: true,
          reads: [path],
          message: "`check` cannot validate what these files declare or override",
          hint: "Run `keelson plan --sandbox`, which has OpenTofu validate the files.",
        };
      yield* unchecked.find(subject);
    },
  },
];
