import { KUBE_PRISM_PORT } from "../../catalog/talos.js";
import { valueAt } from "../../cluster/addons/release.js";
import { documentsOf, type Patch } from "../../cluster/documents.js";
import { type GuestGroup, groupsOf, type TalosCluster } from "../../cluster/talos/model.js";
import type { Json } from "../../config/schema/chart-values.js";
import { patchFault } from "../patches.js";
import type { Finding, TalosRule } from "../rule.js";

/** Each distinct patch, with the groups of nodes that it applies to. */
function patchesOf(cluster: TalosCluster): [Patch, GuestGroup[]][] {
  const patches = new Map<Patch, GuestGroup[]>();
  for (const group of groupsOf(cluster)) {
    for (const patch of group.patches) {
      if (!patches.has(patch)) patches.set(patch, []);
      patches.get(patch)?.push(group);
    }
  }
  return [...patches];
}

/** Machine configuration keys that other layers rely on, each with Keelson's value and a hint. */
function fixedKeys({ network }: TalosCluster): [string, Json | undefined, string][] {
  const prism = "Cilium reaches the API through KubePrism.";
  const version = "Set kubernetes.version instead.";
  return [
    ["cluster.network.cni.name", "none", "Cilium provides the pod network."],
    ["cluster.proxy.disabled", true, "Cilium replaces kube-proxy."],
    ["cluster.network.podSubnets", [String(network.pods)], "Set network.pods instead."],
    ["cluster.network.serviceSubnets", [String(network.services)], "Set network.services instead."],
    ["cluster.network.dnsDomain", "cluster.local", "Hubble's and Linkerd's certificates are issued for cluster.local."],
    ["cluster.controlPlane.endpoint", undefined, "Set controlPlane.vip and api.names instead."],
    ["machine.features.kubePrism.enabled", true, prism],
    ["machine.features.kubePrism.port", KUBE_PRISM_PORT, prism],
    ["machine.network.hostname", undefined, "Keelson finds the nodes by the names that it gives them."],
    ["machine.type", undefined, "A node's role follows from controlPlane and pools."],
    ["machine.kubelet.image", undefined, version],
    ["cluster.apiServer.image", undefined, version],
  ];
}

function* faultsOf(
  cluster: TalosCluster,
  document: Json,
  groups: readonly GuestGroup[],
): Generator<Omit<Finding, "path">> {
  const at = (dotted: string): Json | undefined => valueAt(document, dotted.split("."));
  for (const [key, own, hint] of fixedKeys(cluster)) {
    if (at(key) !== undefined && JSON.stringify(at(key)) !== JSON.stringify(own))
      yield {
        message: `The patch changes ${key}, on which other layers rely`,
        hint: `Remove that key from the patch. ${hint}`,
      };
  }
  if (at("kind") === "HostnameConfig")
    yield {
      message: "The patch sets the host name",
      hint: "Remove the HostnameConfig document. Keelson finds the nodes by the names that it gives them.",
    };
  if (at("kind") === "Layer2VIPConfig" && groups.some(({ role }) => role === "worker"))
    yield {
      message: "The patch gives workers a virtual IP, which works only on nodes that run etcd",
      hint: "Move the Layer2VIPConfig document to controlPlane.patches.",
    };
  const masquerades = valueAt(cluster.releases[0]?.values, ["bpf", "masquerade"]) === true;
  const legacy = valueAt(cluster.releases[0]?.values, ["bpf", "hostLegacyRouting"]) === true;
  if (at("machine.features.hostDNS.forwardKubeDNSToHost") === true && masquerades && !legacy) {
    const hint = "Remove one of the two settings, or set bpf.hostLegacyRouting in cilium.values.";
    yield { message: "forwardKubeDNSToHost breaks DNS with Cilium's bpf.masquerade", hint };
  }
  for (const manifest of [at("cluster.inlineManifests") ?? []].flat()) {
    const objects = documentsOf(String(valueAt(manifest, ["contents"]) ?? ""));
    const fault =
      typeof objects === "string"
        ? objects
        : objects.some((object) => !valueAt(object, ["kind"])) && "has a document that is not a Kubernetes object";
    if (fault)
      yield {
        message: `The inline manifest ${valueAt(manifest, ["name"])} ${fault}`,
        hint: "Fix the manifest's `contents`.",
      };
  }
}

export const patchRules: readonly TalosRule[] = [
  {
    id: "talos/patch",
    severity: "error",
    explanation:
      "A Talos patch is `{file}` or `{inline}`, and contains YAML mappings to merge. Talos rejects JSON patches for a configuration of several documents. `plan` has talosctl validate the keys.",
    *find({ cluster, spec }) {
      for (const [patch] of patchesOf(cluster)) yield* patchFault(patch, spec, "machine: {…}");
    },
  },
  {
    id: "talos/patch-breaks-layer",
    severity: "error",
    explanation:
      "The patch changes a setting that Keelson or Cilium relies on. `talosctl validate` accepts the change, and the mistake would show only on a running node.",
    *find({ cluster }) {
      for (const [{ path, text }, groups] of patchesOf(cluster)) {
        const documents = documentsOf(text);
        for (const document of typeof documents === "string" ? [] : documents)
          for (const fault of faultsOf(cluster, document, groups)) yield { ...fault, path };
      }
    },
  },
];
