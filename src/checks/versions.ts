import {
  CRIO_MINOR_FOR_GVISOR,
  DEFAULT_MINOR,
  KUBELET_SKEW,
  NEWEST_PATCH,
  OLDEST_MINOR,
} from "../catalog/kubernetes.js";
import type { Path } from "../config/diagnostic.js";
import type { Version } from "../config/version.js";
import type { CommonRule, Rule } from "./rule.js";

const VERSION: Path = ["kubernetes", "version"];

const isSupported = ({ major, minor }: Version): boolean => major === 1 && minor >= OLDEST_MINOR;

export const versionRules: readonly CommonRule[] = [
  {
    id: "kubernetes/unsupported",
    severity: "error",
    explanation:
      "Keelson writes kubeadm's v1beta4 configuration, which needs Kubernetes 1.31 or later. Keelson's add-ons need those versions too.",
    *find({ cluster: { version }, spec }) {
      if (isSupported(version)) return;
      yield {
        path: VERSION,
        message: `Keelson builds Kubernetes 1.${OLDEST_MINOR} and later, not ${spec.kubernetes.version ?? version}`,
        hint: `Write a supported version, such as "1.${DEFAULT_MINOR}". In TypeScript, keep the quotes.`,
      };
    },
  },
  {
    id: "kubernetes/unknown-version",
    severity: "warning",
    explanation:
      "The Kubernetes version is newer than Keelson's catalog. If that version has not been released, no node can install it.",
    *find({ cluster, cluster: { version } }) {
      const older = (cluster.distribution === "talos" ? [] : cluster.pools).filter(
        ({ kubeletVersion }) => kubeletVersion.minor < version.minor && NEWEST_PATCH.has(kubeletVersion.minor),
      );
      const versions = older.map(({ path, kubeletVersion }): [Path, Version] => [
        [...path, "kubeletVersion"],
        kubeletVersion,
      ]);
      for (const [path, one] of isSupported(version) ? [[VERSION, version] as const, ...versions] : []) {
        if ((one.patch ?? 0) <= (NEWEST_PATCH.get(one.minor) ?? -1)) continue;
        yield {
          path,
          message: `Keelson does not know Kubernetes ${one}`,
          hint: "Check that this patch version has been released.",
        };
      }
    },
  },
];

export const kubeletRules: readonly Rule[] = [
  {
    id: "kubernetes/skew",
    severity: "error",
    explanation: "A kubelet may be up to three minor versions older than the API server, and may never be newer.",
    *find({ cluster: { version, pools } }) {
      for (const { path, kubeletVersion: kubelet } of pools) {
        const lag = version.major - kubelet.major || version.minor - kubelet.minor;
        const newer = lag < 0 || (lag === 0 && (kubelet.patch ?? 0) > (version.patch ?? 0));
        if (!newer && lag <= KUBELET_SKEW && version.major === kubelet.major) continue;
        const how = newer ? "newer than" : `more than ${KUBELET_SKEW} minor versions older than`;
        yield {
          path: [...path, "kubeletVersion"],
          message: `Kubelet ${kubelet} is ${how} the control plane (${version})`,
          hint: `Write a version from 1.${version.minor - KUBELET_SKEW} to ${version}, or remove the key.`,
          reads: [VERSION],
        };
      }
    },
  },
  {
    id: "runtime/gvisor-on-cri-o",
    severity: "error",
    allowable: true,
    explanation:
      "The gVisor project supports CRI-O only from version 1.37, and a pool's CRI-O has the same minor version as its kubelet.",
    *find({ cluster }) {
      for (const { path, runtime, gvisor, kubeletVersion } of cluster.pools) {
        if (runtime !== "cri-o" || !gvisor || kubeletVersion.minor >= CRIO_MINOR_FOR_GVISOR) continue;
        yield {
          path: [...path, "runtimeClasses"],
          message: `gVisor needs CRI-O 1.${CRIO_MINOR_FOR_GVISOR} or later, and this pool gets ${kubeletVersion.series}`,
          hint: "Use containerd for this pool.",
          reads: [VERSION, [...path, "kubeletVersion"]],
        };
      }
    },
  },
];
