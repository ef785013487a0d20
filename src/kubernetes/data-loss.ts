import type { KubernetesObject } from "../tools/kubernetes.js";
import { counted } from "../words.js";

const LOSSES: Readonly<Record<string, string | undefined>> = {
  Namespace: "everything in that namespace",
  CustomResourceDefinition: "every object of that kind",
  PersistentVolumeClaim: "the data of that claim",
  PersistentVolume: "the data of that volume",
};

interface StatefulSet extends KubernetesObject {
  readonly spec?: {
    readonly replicas?: number | null;
    readonly volumeClaimTemplates?: readonly unknown[] | null;
    readonly persistentVolumeClaimRetentionPolicy?: { readonly whenDeleted?: string; readonly whenScaled?: string };
  };
}

export const hasClaimTemplates = ({ kind, spec }: StatefulSet): boolean =>
  kind === "StatefulSet" && !!spec?.volumeClaimTemplates?.length;

export const setsReplicas = ({ spec }: StatefulSet): boolean => typeof spec?.replicas === "number";

/** The data that goes with an object when it is deleted, if any does. */
export function lossOf(object: KubernetesObject): string | undefined {
  if (object.kind !== "StatefulSet") return LOSSES[object.kind ?? ""];
  const policy = (object as StatefulSet).spec?.persistentVolumeClaimRetentionPolicy;
  return policy?.whenDeleted === "Delete" ? "the data of its claims" : undefined;
}

/** The data that goes when a running object is changed, if any does. */
export function lossOfUpdate(running: StatefulSet, next: StatefulSet): string | undefined {
  const removed = (running.spec?.replicas ?? 1) - (next.spec?.replicas ?? 1);
  const deletesClaims = next.spec?.persistentVolumeClaimRetentionPolicy?.whenScaled === "Delete";
  if (!hasClaimTemplates(running) || !deletesClaims || removed <= 0) return undefined;
  return `the claims of ${counted(removed, "pod")} of the StatefulSet ${next.metadata.name}, with their data`;
}
