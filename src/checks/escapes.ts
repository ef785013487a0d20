import { valueAt } from "../cluster/addons/release.js";
import { documentsOf, type Patch } from "../cluster/documents.js";
import { PATCHED_KINDS, PATCHED_PODS } from "../cluster/kubeadm-patches.js";
import type { AwsCluster } from "../cluster/model.js";
import { SECTION, sectionsOf } from "../cluster/proxy-sections.js";
import type { Path } from "../config/diagnostic.js";
import type { ChartValues } from "../config/schema/chart-values.js";
import { isMapping } from "../config/tree.js";
import { extraName } from "../format/files.js";
import { holdsPrivateKey, listOf, quote } from "../words.js";
import { patchFault } from "./patches.js";
import { type Rule, writtenPools } from "./rule.js";

const patchesOf = (cluster: AwsCluster): readonly Patch[] => (cluster.eks ? [] : cluster.patches);

function documents(cluster: AwsCluster): [Path, ChartValues][] {
  return patchesOf(cluster).flatMap(({ path, text }) =>
    [documentsOf(text)]
      .flat()
      .flatMap((one): [Path, ChartValues][] => (isMapping(one) ? [[path, one as ChartValues]] : [])),
  );
}

/**
 * Configuration keys of kubeadm and the kubelet that other layers rely on, each with the hint for a user who sets it.
 */
const RELIED_ON: readonly (readonly [key: string, instead: string])[] = [
  ["kubernetesVersion", "Set kubernetes.version instead."],
  ["controlPlaneEndpoint", "Add your host name to api.names instead."],
  ["networking", "Set the ranges under `network` instead."],
  ["proxy", "Remove the key, because Cilium replaces kube-proxy."],
  ["certificatesDir", "Remove the key, because the control-plane nodes share their keys in /etc/kubernetes/pki."],
  ["etcd.external", "Remove the key, because backups and the replacement of etcd members need the local etcd."],
  ["etcd.local.dataDir", "Remove the key, because a restore writes to /var/lib/etcd."],
  ["discovery", "Remove the key, because nodes read their join token at boot."],
  ["nodeRegistration.name", "Remove the key, because Keelson finds a node by its instance id."],
  ["nodeRegistration.taints", "Set a pool's `taints` instead."],
  ["cgroupDriver", "Remove the key, because the container runtime uses the systemd cgroup driver."],
  ["clusterDomain", "Remove the key, because Hubble's and Linkerd's certificates are issued for cluster.local."],
  ["registerWithTaints", "Set a pool's `taints` instead."],
];

/** Flags that Keelson sets, by the list that holds them. */
const OWN_FLAGS = {
  "nodeRegistration.kubeletExtraArgs": ["cloud-provider", "node-ip", "node-labels", "provider-id"],
  "apiServer.extraArgs": ["encryption-provider-config"],
  "controllerManager.extraArgs": ["cloud-provider"],
};

export const escapeRules: readonly Rule[] = [
  {
    id: "escape/unchecked",
    severity: "warning",
    explanation:
      "`aws.extraTofu`, `kubeadm.patches`, a pool's `kubelet` and an edge's `extraConfig` override Keelson's settings, and only the program that reads them can validate them. This warning says which program does so, and when.",
    *find({ spec, cluster }) {
      const unchecked = (path: Path, what: string, hint: string) => {
        return { path, atKey: true, message: `\`check\` cannot validate ${what}`, hint, reads: [path] };
      };
      const boot = cluster.eks
        ? "Try the settings on a small pool first, because the kubelet validates them only when a new node starts."
        : "Run `keelson rehearse --nodes`, which boots nodes with these settings.";
      if (cluster.aws.extraTofu.length > 0)
        yield unchecked(
          ["aws", "extraTofu"],
          "what these files declare or override",
          "Run `keelson plan --sandbox`, which has OpenTofu validate the files.",
        );
      if (patchesOf(cluster).length > 0) yield unchecked(["kubeadm", "patches"], "the fields of these patches", boot);
      for (const [path, { kubelet }] of writtenPools(spec))
        if (kubelet) yield unchecked([...path, "kubelet"], "the kubelet's fields", boot);
      for (const { path, extraConfig } of cluster.edges)
        if (extraConfig)
          yield unchecked(
            [...path, "extraConfig"],
            "HAProxy's keywords",
            "Run `keelson rehearse`. Like `up`, it has HAProxy validate the configuration before using it.",
          );
    },
  },
  {
    id: "escape/relied-on",
    severity: "warning",
    explanation:
      "Your value overrides Keelson's, but other layers of the cluster still assume Keelson's value for this key.",
    *find({ spec, cluster }) {
      const kubelets = writtenPools(spec).map(([path, { kubelet = {} }]): [Path, ChartValues] => [
        [...path, "kubelet"],
        kubelet,
      ]);
      for (const [path, document] of documents(cluster))
        for (const [list, flags] of Object.entries(OWN_FLAGS))
          for (const item of [valueAt(document, list.split("."))].flat())
            if (flags.includes(String(valueAt(item, ["name"]))))
              yield {
                path,
                message: `The patch replaces Keelson's --${valueAt(item, ["name"])}, on which other layers rely`,
                hint: "Remove that flag from the patch.",
              };
      for (const [path, document] of [...documents(cluster), ...kubelets])
        for (const [key, hint] of RELIED_ON)
          if (valueAt(document, key.split(".")) !== undefined)
            yield { path, message: `This configuration sets ${key}, on which other layers rely`, hint };
    },
  },
  {
    id: "kubeadm/patch",
    severity: "error",
    explanation:
      "A kubeadm patch is `{file}` or `{inline}`. The `kind` of each document says which configuration it is merged into. Patches go into user data, so they may not contain a private key.",
    *find({ spec, cluster }) {
      for (const patch of patchesOf(cluster)) {
        yield* patchFault(patch, spec, "kind: ClusterConfiguration");
        if (holdsPrivateKey(patch.text))
          yield {
            path: patch.path,
            message: "The patch contains a private key",
            hint: "Remove the key from the patch, and fetch it in a `postBoot` step.",
          };
      }
      for (const [path, document] of documents(cluster)) {
        const { kind, apiVersion } = document;
        if (!PATCHED_KINDS.some((known) => known === kind))
          yield {
            path,
            message: "The patch has a document of no known kind",
            hint: `Set the document's \`kind\` to ${listOf(PATCHED_KINDS, "or")}.`,
          };
        else if (kind === "Pod" && !PATCHED_PODS.includes(String(valueAt(document, ["metadata", "name"]))))
          yield {
            path,
            message: "The patch names a Pod that is not part of the control plane",
            hint: `Set its metadata.name to ${listOf(PATCHED_PODS, "or")}.`,
          };
        else if (/^kubeadm\.k8s\.io\/(?!v1beta4$)/.test(String(apiVersion)))
          yield {
            path,
            message: `The patch is written for ${apiVersion}, but Keelson uses v1beta4`,
            hint: "Rewrite the patch for v1beta4, in which extraArgs is a list.",
          };
      }
    },
  },
  {
    id: "tofu/extra-file",
    severity: "error",
    explanation:
      "Keelson copies the files of `aws.extraTofu` into one directory, so their names must differ. Keelson also locates and encrypts the OpenTofu state itself, so the files may not configure a backend or state encryption.",
    *find({ cluster: { aws } }) {
      const firsts = new Map<string, string>();
      for (const { path, file, text } of aws.extraTofu) {
        const earlier = firsts.get(extraName(file));
        if (!earlier) firsts.set(extraName(file), file);
        if (earlier)
          yield {
            path,
            message: `${file} has the same file name as ${earlier}`,
            hint: "Rename one of the files, or list the file only once.",
          };
        if (/^\s*(backend\s+"?\w+"?|cloud|encryption)\s*\{/m.test(/^terraform\s*\{[\s\S]*?^\}/m.exec(text)?.[0] ?? ""))
          yield {
            path,
            message: `${file} configures where or how the state is kept`,
            hint: "Remove the backend, cloud or encryption block, and use the cluster file's `state` key.",
          };
      }
    },
  },
  {
    id: "edge/extra-config",
    severity: "error",
    explanation:
      "`extraConfig` consists of complete HAProxy sections. Its `global` and `defaults` lines are appended to Keelson's. The edge agent owns the listeners named `port_…` and `idle`.",
    *find({ cluster }) {
      for (const { path: at, extraConfig } of cluster.edges) {
        const path = [...at, "extraConfig"];
        for (const [heading = ""] of sectionsOf(extraConfig)) {
          if (!SECTION.test(heading))
            yield {
              path,
              message: `${quote(heading)} is outside any section`,
              hint: "Start `extraConfig` with a section heading, such as `global` or `defaults`.",
            };
          else if (/^(listen|frontend|backend)\s+(port_\d+|idle)(\s|$)/.test(heading))
            yield {
              path,
              message: `${quote(heading)} has a name that the edge agent uses`,
              hint: "Rename the section.",
            };
        }
      }
    },
  },
];
