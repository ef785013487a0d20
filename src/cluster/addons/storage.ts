import { EBS_DRIVER } from "../../catalog/charts.js";
import { kindOf } from "../../catalog/outlying-zones.js";
import type { ChartValues } from "../../config/schema/chart-values.js";
import type { Spec } from "../../config/schema/cluster.js";
import { isOutlying } from "../model.js";
import { LABEL, TAG } from "../names.js";
import { chartOf } from "./aws.js";
import type { AwsAddonContext } from "./context.js";
import { objectsRelease, RELEASE, type Release } from "./release.js";

export const EBS_ACCOUNT = "ebs-csi-controller-sa";

/** The driver's rights reach only as far as the cluster's tag. */
export function volumeTags({ aws, name }: Spec): ChartValues {
  // The driver takes these as one flag, whose syntax has no room for a comma or an equals sign.
  const own = Object.entries(aws?.tags ?? {}).filter((pair) => !/[,=]/.test(pair.join("")) && pair[1] !== "");
  return { ...Object.fromEntries(own), [TAG.cluster]: name, [TAG.madeBy]: "ebs" };
}

/** EKS installs the driver itself, as an add-on. */
export function storage(context: AwsAddonContext): Release[] {
  if (!context.spec.storage) return [];
  const classes = objectsRelease(RELEASE.storage, ["storage"], "workloads", storageClasses(context));
  return context.controlPlane ? [driver(context, context.controlPlane.members.length), classes] : [classes];
}

/** Its controller runs on the control plane, whose role has its rights. */
function driver(context: AwsAddonContext, members: number): Release {
  const name = RELEASE.ebsDriver;
  const values = {
    controller: {
      region: context.spec.aws?.region,
      extraVolumeTags: volumeTags(context.spec),
      replicaCount: Math.min(members, 2),
      nodeSelector: { [LABEL.controlPlane]: "" },
      tolerations: [{ key: LABEL.controlPlane, operator: "Exists" }],
    },
    // Instance metadata does not answer a pod.
    node: { metadataSources: "kubernetes", enableWindows: false },
  };
  const chart = chartOf(context, name, EBS_DRIVER);
  return { name, namespace: "kube-system", path: ["storage"], chart, values, stage: "workloads" };
}

/** A claim that names no class must work on any node, and gp2 is the one type that every outlying zone has. */
function storageClasses({ spec, pools }: AwsAddonContext): ChartValues[] {
  const outlying = pools.some(isOutlying);
  const regional = spec.aws?.zones.filter((zone) => kindOf(zone) === "availability").sort();
  return (outlying ? ["gp2", "gp3"] : ["gp3"]).map((type, index) => ({
    apiVersion: "storage.k8s.io/v1",
    kind: "StorageClass",
    metadata: {
      name: `ebs-${type}`,
      annotations: { "storageclass.kubernetes.io/is-default-class": String(index === 0) },
    },
    provisioner: "ebs.csi.aws.com",
    parameters: { type, encrypted: "true", ...(spec.aws?.diskKmsKey && { kmsKeyId: spec.aws.diskKmsKey }) },
    volumeBindingMode: "WaitForFirstConsumer",
    allowVolumeExpansion: true,
    ...(index > 0 && {
      allowedTopologies: [{ matchLabelExpressions: [{ key: "topology.kubernetes.io/zone", values: regional }] }],
    }),
  }));
}
