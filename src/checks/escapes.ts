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

/** Keys of kubeadm's and the kubelet's configuration that other layers rely on, and what to do instead. */
const RELIED_ON: readonly (readonly [key: string, instead: string])[] = [
  ["kubernetesVersion", "Use kubernetes.version."],
  ["controlPlaneEndpoint", "Use api.names."],
  ["networking", "Use `network`."],
  ["proxy", "Cilium takes kube-proxy's place."],
  ["certificatesDir", "The control planes share the keys in /etc/kubernetes/pki."],
  ["etcd.external", "Backups and the replacement of members need the local etcd."],
  ["etcd.local.dataDir", "A restore writes to /var/lib/etcd."],
  ["discovery", "Nodes read their token at boot."],
  ["nodeRegistration.name", "Keelson finds a node by its instance's id."],
  ["nodeRegistration.taints", "Use a pool's `taints`."],
  ["cgroupDriver", "The container runtime uses systemd's."],
  ["clusterDomain", "Hubble's and Linkerd's certificates are made for cluster.local."],
  ["registerWithTaints", "Use a pool's `taints`."],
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
      "`aws.extraTofu`, `kubeadm.patches`, a pool's `kubelet` and an edge's `extraConfig` win over Keelson's settings, and only the program that reads them can judge them. This says which one does, and when.",
    *find({ spec, cluster }) {
      const unchecked = (path: Path, what: string, hint: string) => {
        return { path, atKey: true, message: `\`check\` cannot judge ${what}`, hint, reads: [path] };
      };
      const boot = cluster.eks ? "The kubelet does, on a new node." : "`keelson rehearse --nodes` boots with them.";
      if (cluster.aws.extraTofu.length > 0)
        yield unchecked(
          ["aws", "extraTofu"],
          "what these files declare or override",
          "`keelson plan --sandbox` has OpenTofu do so.",
        );
      if (patchesOf(cluster).length > 0) yield unchecked(["kubeadm", "patches"], "the fields of these patches", boot);
      for (const [path, { kubelet }] of writtenPools(spec))
        if (kubelet) yield unchecked([...path, "kubelet"], "the kubelet's fields", boot);
      for (const { path, extraConfig } of cluster.edges)
        if (extraConfig)
          yield unchecked(
            [...path, "extraConfig"],
            "HAProxy's keywords",
            "`rehearse` and `up` have HAProxy do so before it is used.",
          );
    },
  },
  {
    id: "escape/relied-on",
    severity: "warning",
    explanation: "Your value wins. For these keys, other layers go on assuming Keelson's.",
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
                message: `This replaces Keelson's --${valueAt(item, ["name"])}, on which other layers rely`,
                hint: "Remove it.",
              };
      for (const [path, document] of [...documents(cluster), ...kubelets])
        for (const [key, hint] of RELIED_ON)
          if (valueAt(document, key.split(".")) !== undefined)
            yield { path, message: `This sets ${key}, on which other layers rely`, hint };
    },
  },
  {
    id: "kubeadm/patch",
    severity: "error",
    explanation:
      "A patch is `{file}` or `{inline}`, and each of its documents says by its `kind` what it is merged into. It goes into user data, so it may hold no private key.",
    *find({ spec, cluster }) {
      for (const patch of patchesOf(cluster)) {
        yield* patchFault(patch, spec, "kind: ClusterConfiguration");
        if (holdsPrivateKey(patch.text))
          yield {
            path: patch.path,
            message: "The patch holds a private key",
            hint: "Have a `postBoot` step fetch it.",
          };
      }
      for (const [path, document] of documents(cluster)) {
        const { kind, apiVersion } = document;
        if (!PATCHED_KINDS.some((known) => known === kind))
          yield {
            path,
            message: "The patch has a document of no known kind",
            hint: `Give it the \`kind\` ${listOf(PATCHED_KINDS, "or")}.`,
          };
        else if (kind === "Pod" && !PATCHED_PODS.includes(String(valueAt(document, ["metadata", "name"]))))
          yield {
            path,
            message: "The patch is for no Pod of the control plane",
            hint: `Its metadata.name is ${listOf(PATCHED_PODS, "or")}.`,
          };
        else if (/^kubeadm\.k8s\.io\/(?!v1beta4$)/.test(String(apiVersion)))
          yield {
            path,
            message: `The patch is for ${apiVersion}`,
            hint: "Write it for v1beta4, where extraArgs is a list.",
          };
      }
    },
  },
  {
    id: "tofu/extra-file",
    severity: "error",
    explanation:
      "Your files go into one folder, so their names must differ. Keelson finds and encrypts the state itself, so they may not move it.",
    *find({ cluster: { aws } }) {
      const firsts = new Map<string, string>();
      for (const { path, file, text } of aws.extraTofu) {
        const twin = firsts.get(extraName(file));
        if (!twin) firsts.set(extraName(file), file);
        if (twin) yield { path, message: `${file} has the name of ${twin}`, hint: "Rename one, or name it only once." };
        if (/^\s*(backend\s+"?\w+"?|cloud|encryption)\s*\{/m.test(/^terraform\s*\{[\s\S]*?^\}/m.exec(text)?.[0] ?? ""))
          yield {
            path,
            message: `${file} says where or how the state is kept`,
            hint: "Remove that block, and use `state`.",
          };
      }
    },
  },
  {
    id: "edge/extra-config",
    severity: "error",
    explanation:
      "`extraConfig` is whole sections. The lines of `global` and `defaults` are added to Keelson's. The agent owns the listeners named `port_…` and `idle`.",
    *find({ cluster }) {
      for (const { path: at, extraConfig } of cluster.edges) {
        const path = [...at, "extraConfig"];
        for (const [heading = ""] of sectionsOf(extraConfig)) {
          if (!SECTION.test(heading))
            yield {
              path,
              message: `${quote(heading)} is in no section`,
              hint: "Start with a line such as `global` or `defaults`.",
            };
          else if (/^(listen|frontend|backend)\s+(port_\d+|idle)(\s|$)/.test(heading))
            yield { path, message: `${quote(heading)} has a name that the agent uses`, hint: "Rename it." };
        }
      }
    },
  },
];
