import type { KubernetesObject } from "../tools/kubernetes.js";

const LOSSES: Readonly<Record<string, string | undefined>> = {
  Namespace: "everything in that namespace",
  CustomResourceDefinition: "every object of that kind",
  PersistentVolumeClaim: "the data of that claim",
  PersistentVolume: "the data of that volume",
};

type StatefulSet = { readonly spec?: { readonly persistentVolumeClaimRetentionPolicy?: { whenDeleted?: string } } };

/** The data that goes with an object when it is deleted, if any does. */
export function lossOf(object: KubernetesObject): string | undefined {
  if (object.kind !== "StatefulSet") return LOSSES[object.kind ?? ""];
  const policy = (object as StatefulSet).spec?.persistentVolumeClaimRetentionPolicy;
  return policy?.whenDeleted === "Delete" ? "the data of its claims" : undefined;
}
