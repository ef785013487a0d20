import { API_PORT } from "../../catalog/kubernetes.js";
import { valueAt } from "../../cluster/addons/release.js";
import { applyPatch, patchesFor } from "../../cluster/kubeadm-patches.js";
import type { ControlPlane, KubeadmCluster, Machines, Pool } from "../../cluster/model.js";
import { LABEL } from "../../cluster/names.js";
import type { Json } from "../../config/schema/chart-values.js";
import { printYaml } from "../../format/yaml.js";

/** What a node fills in at boot. See `fill` in `scripts/common.sh`. */
export const AT_BOOT = {
  instanceId: "@INSTANCE_ID@",
  zone: "@ZONE@",
  nodeIp: "@NODE_IP@",
  internalHost: "@INTERNAL_HOST@",
  publicHost: "@PUBLIC_HOST@",
  token: "@TOKEN@",
  caHash: "@CA_HASH@",
  encryptionKey: "@ENCRYPTION_KEY@",
} as const;

export const CRI_SOCKETS: Readonly<Record<Machines["runtime"], string>> = {
  containerd: "unix:///run/containerd/containerd.sock",
  "cri-o": "unix:///var/run/crio/crio.sock",
};

const apiVersion = "kubeadm.k8s.io/v1beta4";
/** Nodes use the internal endpoint: the public one would see their NAT address, which `api.allowCidrs` locks out. */
const ENDPOINT = `${AT_BOOT.internalHost}:${API_PORT}`;
const LOCAL_ENDPOINT = { advertiseAddress: AT_BOOT.nodeIp, bindPort: API_PORT };

function flags(values: Readonly<Record<string, string>>): { name: string; value: string }[] {
  return Object.entries(values).flatMap(([name, value]) => (value ? [{ name, value }] : []));
}

function nodeRegistration({ runtime, labels, taints }: Machines): object {
  return {
    name: AT_BOOT.instanceId,
    criSocket: CRI_SOCKETS[runtime],
    taints: taints.map(({ key, value, effect }) => ({ key, value: value || undefined, effect })),
    kubeletExtraArgs: flags({
      "cloud-provider": "external",
      // The cloud controller would set these two, but it cannot run before the nodes have a network.
      "node-ip": AT_BOOT.nodeIp,
      "provider-id": `aws:///${AT_BOOT.zone}/${AT_BOOT.instanceId}`,
      "node-labels": Object.entries(labels)
        .map(([key, value]) => `${key}=${value}`)
        .join(","),
    }),
  };
}

/** What kubeadm applies itself, to the kubelet's configuration and the control plane's Pods. By path in /etc/keelson. */
export function patchFiles(
  { patches }: KubeadmCluster,
  { role, kubelet }: ControlPlane | Pool,
): Record<string, string> {
  const pods = role === "worker" ? [] : patchesFor(patches, "Pod");
  return Object.fromEntries([
    ...(Object.keys(kubelet).length > 0 ? [["patches/kubeletconfiguration+merge.yaml", printYaml(kubelet)]] : []),
    ...pods.map((pod, index) => [
      `patches/${valueAt(pod, ["metadata", "name"])}${String(index).padStart(3, "0")}+strategic.yaml`,
      printYaml(pod),
    ]),
  ]);
}

function patchFolder(cluster: KubeadmCluster, machines: ControlPlane | Pool): object | undefined {
  return Object.keys(patchFiles(cluster, machines)).length > 0 ? { directory: "/etc/keelson/patches" } : undefined;
}

type Kind = "InitConfiguration" | "ClusterConfiguration" | "JoinConfiguration";

function patched({ patches }: KubeadmCluster, document: { readonly kind: Kind; [key: string]: unknown }): object {
  return patchesFor(patches, document.kind).reduce<Json | undefined>(
    (base, patch) => applyPatch(base, patch),
    document as Json,
  ) as object;
}

export function initConfiguration(cluster: KubeadmCluster): object[] {
  const { api, network } = cluster;
  return [
    patched(cluster, {
      apiVersion,
      kind: "InitConfiguration",
      bootstrapTokens: [{ ttl: "15m0s" }],
      localAPIEndpoint: LOCAL_ENDPOINT,
      nodeRegistration: nodeRegistration(cluster.controlPlane),
      skipPhases: ["addon/kube-proxy"],
      // A new load balancer takes minutes to pass traffic to its first target.
      timeouts: { kubernetesAPICall: "5m0s" },
      patches: patchFolder(cluster, cluster.controlPlane),
    }),
    patched(cluster, {
      apiVersion,
      kind: "ClusterConfiguration",
      clusterName: cluster.name,
      kubernetesVersion: `v${cluster.version}`,
      controlPlaneEndpoint: ENDPOINT,
      networking: { podSubnet: String(network.pods), serviceSubnet: String(network.services) },
      proxy: { disabled: true },
      apiServer: {
        certSANs: [AT_BOOT.internalHost, ...(api.public ? [AT_BOOT.publicHost] : []), ...api.names],
        // kubeadm mounts that folder into the API server already.
        extraArgs: flags({ "encryption-provider-config": "/etc/kubernetes/pki/encryption.yaml" }),
      },
      controllerManager: { extraArgs: flags({ "cloud-provider": "external" }) },
    }),
    { apiVersion: "kubelet.config.k8s.io/v1beta1", kind: "KubeletConfiguration", cgroupDriver: "systemd" },
  ];
}

export function joinConfiguration(cluster: KubeadmCluster, machines: ControlPlane | Pool): object {
  const configuration = patched(cluster, {
    apiVersion,
    kind: "JoinConfiguration",
    discovery: {
      bootstrapToken: { apiServerEndpoint: ENDPOINT, token: AT_BOOT.token, caCertHashes: [AT_BOOT.caHash] },
    },
    nodeRegistration: nodeRegistration(machines),
    controlPlane: machines.role === "control-plane" ? { localAPIEndpoint: LOCAL_ENDPOINT } : undefined,
    // Short, so that a stale token is soon read again.
    timeouts: { discovery: "15s" },
    patches: patchFolder(cluster, machines),
  });
  // A patch's settings for control planes would make one of a worker.
  return machines.role === "worker" ? { ...configuration, controlPlane: undefined } : configuration;
}

export const ENCRYPTION_CONFIGURATION = {
  apiVersion: "apiserver.config.k8s.io/v1",
  kind: "EncryptionConfiguration",
  resources: [
    { resources: ["secrets"], providers: [{ secretbox: { keys: [{ name: "key1", secret: AT_BOOT.encryptionKey }] } }] },
  ],
};

/** Made when the cluster is founded, so that a pool can take gVisor up at any later time. */
export const GVISOR_RUNTIME_CLASS = {
  apiVersion: "node.k8s.io/v1",
  kind: "RuntimeClass",
  metadata: { name: "gvisor" },
  handler: "runsc",
  scheduling: { nodeSelector: { [LABEL.gvisor]: "true" } },
};
