import type { Path } from "../diagnostic.js";
import { isMapping } from "../tree.js";

export const DISTRIBUTIONS = ["kubeadm", "eks", "talos"] as const;
export type Distribution = (typeof DISTRIBUTIONS)[number];

/** A key that only some distributions have, and what to tell those who write it for another. `*` is any name. */
type Limited = readonly [path: string, only: readonly Distribution[], hint: string];

const OWN_IMAGE = "Its image has containerd and the cluster's kubelet. Remove it.";

const AWS = ["kubeadm", "eks"] as const;
const NOT_EKS = ["kubeadm", "talos"] as const;
const TALOS = ["talos"] as const;

/** `keys` are those of each of `parents`. */
function limited(parents: string, keys: string, only: readonly Distribution[], hint: string): Limited[] {
  return parents.split(" ").flatMap((parent) => keys.split(" ").map((key): Limited => [parent + key, only, hint]));
}

const MACHINES = "controlPlane. pools.*.";

/** A key comes before those within it. */
export const LIMITED_KEYS: readonly Limited[] = [
  ["controlPlane", NOT_EKS, "AWS runs the control plane. Remove it."],
  ["network.pods", NOT_EKS, "On EKS, pods take their addresses from network.nodes. Remove it."],
  ["api.names", NOT_EKS, "AWS issues the API's certificate. Remove it."],
  ...limited("pools.*.", "runtime runtimeClasses kubeletVersion", ["kubeadm"], OWN_IMAGE),

  ["backups", ["kubeadm"], "Only kubeadm has a schedule. On Talos, run `keelson backup` from one of your own."],
  ["eks", ["eks"], "It is for EKS. Remove it."],
  ["kubeadm", ["kubeadm"], "Remove it. On EKS use a pool's `kubelet`, and on Talos `patches`."],

  ["storage", AWS, "It installs the driver of AWS's disks. Use `dataDisks`, and a chart that serves them."],
  ["pools.*.kubelet", AWS, "Use `patches`, with machine.kubelet.extraConfig."],
  ...limited("pools.*.", "policies securityGroups spot", AWS, "Remove it."),
  ["aws", AWS, "Talos runs on libvirt. Remove it."],
  ...limited("", "edges cilium.ingress.edge", AWS, "Remove it, and use cilium.addressPools."),
  ...limited("api.", "allowCidrs public", AWS, "Whoever can reach the guests' network can reach the API. Remove it."),
  ...limited(MACHINES, "instanceType instanceTypes", AWS, "Use `cpus` and `memory`."),
  ...limited(MACHINES, "image", AWS, "Use talos.version or talos.imageFile."),
  ...limited(MACHINES, "postBoot keyName sshKeys", AWS, "Talos has no shell. Use `patches` or talos.extensions."),
  ...limited(MACHINES, "capacity zones manager publicIp disk.type disk.iops disk.throughput", AWS, "Remove it."),

  ...limited("", "talos libvirt controlPlane.vip pools.*.dataDisks", TALOS, "It is for Talos on libvirt. Remove it."),
  ...limited(MACHINES, "cpus memory", TALOS, "On AWS, the instance type decides that. Remove it."),
  ...limited(MACHINES, "patches", TALOS, "They are for Talos' configuration. Use `postBoot`."),
  ["cilium.addressPools", TALOS, "A VPC carries no L2 announcements. Remove it, and use an edge: see `edges`."],
  ["cilium.install", TALOS, "On AWS, Helm always installs Cilium. Remove it."],
];

/** Each key of a file's values that does not apply to its distribution, with a hint. The caller may remove it. */
export function* inapplicableKeys(root: unknown, distribution: Distribution): Generator<[Path, string]> {
  for (const [pattern, only, hint] of LIMITED_KEYS) {
    if (!only.includes(distribution)) for (const path of matches(root, pattern.split("."))) yield [path, hint];
  }
}

function matches(value: unknown, [part, ...rest]: readonly string[]): Path[] {
  if (part === undefined) return [[]];
  if (!isMapping(value)) return [];
  const names = Object.keys(value).filter((name) => part === "*" || name === part);
  return names.flatMap((name) => matches(value[name], rest).map((path) => [name, ...path]));
}
