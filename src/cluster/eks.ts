import { EKS_LOGS } from "../catalog/eks.js";
import { IN_THE_REGION } from "./addons/placement.js";
import type { Context } from "./machines.js";
import type { Eks, EksAddon } from "./model.js";

export function resolveEks({ zones, lock, version }: Context, refresh: boolean): Eks {
  const pinned = lock?.controlPlaneZones ?? [];
  const keepsPins = !refresh && lock?.kubernetes.series === version.series;
  const addon = (name: string, stage: EksAddon["stage"], values: EksAddon["values"] = {}): EksAddon => {
    return { name, stage, values, version: keepsPins ? lock.eksAddons?.[name] : undefined };
  };
  return {
    // EKS fixes them at creation.
    zones: pinned.length > 0 && pinned.every((zone) => zones.includes(zone)) ? pinned : zones,
    logs: EKS_LOGS,
    addons: [
      // It gives Cilium's operator its role, from the host's network.
      addon("eks-pod-identity-agent", "network"),
      addon("coredns", "workloads", { affinity: { nodeAffinity: IN_THE_REGION } }),
    ],
  };
}
