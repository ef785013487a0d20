import type { Path } from "../diagnostic.js";
import { isMapping } from "../tree.js";

export const DISTRIBUTIONS = ["kubeadm", "eks"] as const;
export type Distribution = (typeof DISTRIBUTIONS)[number];

/** A key that only some distributions have, and what to tell those who write it for another. `*` is any name. */
type Limited = readonly [path: string, only: readonly Distribution[], hint: string];

const OWN_IMAGE = "EKS's image has containerd and the cluster's kubelet. Remove it.";

export const LIMITED_KEYS: readonly Limited[] = [
  ["controlPlane", ["kubeadm"], "AWS runs the control plane. Remove it."],
  ["network.pods", ["kubeadm"], "On EKS, pods take their addresses from network.nodes. Remove it."],
  ["api.names", ["kubeadm"], "AWS issues the API's certificate. Remove it."],
  ["pools.*.runtime", ["kubeadm"], OWN_IMAGE],
  ["pools.*.runtimeClasses", ["kubeadm"], OWN_IMAGE],
  ["pools.*.kubeletVersion", ["kubeadm"], OWN_IMAGE],
];

/** Each key of a file's values that does not apply to its distribution, with a hint. */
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
