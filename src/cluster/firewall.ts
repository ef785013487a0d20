import { API_PORT } from "../catalog/kubernetes.js";
import type { Cidr } from "../spec/cidr.js";
import type { Cluster } from "./model.js";

export type Group = "control-plane" | "workers" | "api-internal" | "api-public";

export interface Traffic {
  /** Part of the rule's address in OpenTofu. */
  readonly name: string;
  readonly protocol: "tcp" | "udp" | "icmp" | "all";
  readonly port?: number;
  /** EC2 allows no apostrophe and no `>` here. */
  readonly description: string;
}

export interface FirewallRule {
  readonly group: Group;
  readonly direction: "ingress" | "egress";
  readonly peer: Group | Cidr | "anywhere";
  readonly traffic: Traffic;
}

const ALL: Traffic = { name: "all", protocol: "all", description: "All traffic" };
const API: Traffic = { name: "api", protocol: "tcp", port: API_PORT, description: "Kubernetes API" };
const SSH: Traffic = { name: "ssh", protocol: "tcp", port: 22, description: "SSH" };

/** All that a worker may send to a control plane. etcd's ports are not among it. */
const WORKER_TO_CONTROL_PLANE: readonly Traffic[] = [
  API,
  { name: "kubelet", protocol: "tcp", port: 10250, description: "Kubelet API, for metrics" },
  { name: "vxlan", protocol: "udp", port: 8472, description: "Pod network overlay" },
  { name: "wireguard", protocol: "udp", port: 51871, description: "Pod network, when it is encrypted" },
  { name: "health", protocol: "tcp", port: 4240, description: "Cilium health checks" },
  { name: "hubble", protocol: "tcp", port: 4244, description: "Hubble" },
  { name: "icmp", protocol: "icmp", description: "Ping and path MTU discovery" },
];

export function groupsOf(cluster: Cluster): Group[] {
  return ["control-plane", "workers", "api-internal", ...(cluster.api.public ? (["api-public"] as const) : [])];
}

/** What is open to whom. */
export function firewallOf(cluster: Cluster): FirewallRule[] {
  const admit = (group: Group, peer: Group | Cidr, traffic: Traffic): FirewallRule => {
    return { group, direction: "ingress", peer, traffic };
  };
  const nodes: Group[] = ["control-plane", "workers"];
  const balancers = groupsOf(cluster).filter((group) => !nodes.includes(group));
  return [
    admit("control-plane", "control-plane", ALL),
    ...WORKER_TO_CONTROL_PLANE.map((traffic) => admit("control-plane", "workers", traffic)),
    ...nodes.flatMap((group): FirewallRule[] => [
      admit("workers", group, ALL),
      admit("api-internal", group, API),
      ...cluster.aws.sshCidrs.map((range) => admit(group, range, SSH)),
      { group, direction: "egress", peer: "anywhere", traffic: ALL },
    ]),
    ...balancers.flatMap((group): FirewallRule[] => [
      admit("control-plane", group, API),
      { group, direction: "egress", peer: "control-plane", traffic: API },
    ]),
    ...cluster.api.allowCidrs.map((range) => admit(cluster.api.public ? "api-public" : "api-internal", range, API)),
  ];
}
