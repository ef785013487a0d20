/** What a kubelet leaves for pods: the machine's capacity, less the reservations and the hard eviction thresholds. */

import type { InstanceType } from "../../catalog/instance-types.js";
import { mergeValues, valueAt } from "../../cluster/addons/release.js";
import type { ChartValues } from "../../config/schema/chart-values.js";
import { cpuRangesOf } from "../kubeadm/go-values.js";
import { quantityOf } from "../objects/quantity.js";
import type { Resources } from "./node-model.js";

export const MEBIBYTE = 1024 * 1024;
export const DEFAULT_MAX_PODS = 110;

/** The kernel keeps at least 64 bytes for each page of 4 KiB. */
const USABLE_MEMORY = 63 / 64;
const EVICTION_HARD = { "memory.available": "100Mi", "nodefs.available": "10%" };

export interface Machine {
  readonly cpus: number;
  readonly memoryMiB: number;
  readonly diskMiB: number;
}

/** The pod limit that nodeadm sets: a pod for each secondary address, and two on the host's network. */
export function eniPodLimit({ interfaces, addresses }: Pick<InstanceType, "interfaces" | "addresses">): number {
  return interfaces * (addresses - 1) + 2;
}

/** nodeadm reserves memory for its own pod limit, whatever `maxPods` the user sets, and merges the user's mappings. */
export function withNodeadmDefaults(kubelet: ChartValues, type: InstanceType): ChartValues {
  const { cpus } = type;
  const millicores = 60 + (cpus > 1 ? 10 : 0) + 5 * Math.min(Math.max(cpus - 2, 0), 2) + 2.5 * Math.max(cpus - 4, 0);
  const maxPods = eniPodLimit(type);
  const kubeReserved = {
    cpu: `${Math.floor(millicores)}m`,
    memory: `${11 * maxPods + 255}Mi`,
    "ephemeral-storage": "1Gi",
  };
  return mergeValues({ maxPods, kubeReserved }, kubelet);
}

export function podLimitOf({ maxPods, podsPerCore }: ChartValues, cpus: number): number {
  return Math.min(Number(maxPods) || DEFAULT_MAX_PODS, Number(podsPerCore) * cpus || Infinity);
}

/** How many CPUs a list such as `0-1,4` names. */
function countCpus(list: string): number {
  return (cpuRangesOf(list) ?? []).reduce((sum, [first, last]) => sum + last - first + 1, 0);
}

export function allocatableOf({ cpus, memoryMiB, diskMiB }: Machine, kubelet: ChartValues): Resources {
  const reserved = (resource: string): number =>
    (quantityOf(valueAt(kubelet, ["kubeReserved", resource])) ?? 0) +
    (quantityOf(valueAt(kubelet, ["systemReserved", resource])) ?? 0);
  const left = (resource: string, capacity: number, signal: keyof typeof EVICTION_HARD): number => {
    const hasDefaults = !kubelet.evictionHard || kubelet.mergeDefaultEvictionSettings === true;
    const threshold = String(valueAt(kubelet, ["evictionHard", signal]) ?? (hasDefaults ? EVICTION_HARD[signal] : 0));
    // A threshold of 100% switches the signal off.
    const kept = threshold.endsWith("%")
      ? (capacity * (Number.parseFloat(threshold) % 100)) / 100
      : quantityOf(threshold);
    return Math.max(Math.floor(capacity - reserved(resource) - (kept || 0)), 0);
  };
  const { reservedSystemCPUs } = kubelet;
  const reservedCpus = reservedSystemCPUs ? countCpus(String(reservedSystemCPUs)) : reserved("cpu");
  return {
    cpu: Math.max(Math.round((cpus - reservedCpus) * 1000) / 1000, 0),
    memory: left("memory", memoryMiB * MEBIBYTE * USABLE_MEMORY, "memory.available"),
    "ephemeral-storage": left("ephemeral-storage", diskMiB * MEBIBYTE, "nodefs.available"),
    pods: podLimitOf(kubelet, cpus),
  };
}
