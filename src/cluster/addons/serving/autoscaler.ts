import { CLUSTER_AUTOSCALER } from "../../../catalog/charts.js";
import type { ChartValues } from "../../../config/schema/chart-values.js";
import { AUTOSCALER_TAG, discoveryTags } from "../../autoscaler-tags.js";
import { startupTaintKey } from "../../common.js";
import { isInWavelengthOrLocalZone } from "../../model.js";
import { LABEL, TAG } from "../../names.js";
import { type AddonContext, type AwsAddonContext, isAwsContext } from "../context.js";
import { fromOutput } from "../output-values.js";
import { OPTIONAL_RELEASE, valueAt } from "../release.js";
import { type Addon, upstreamRelease } from "./addon.js";

const name = OPTIONAL_RELEASE.autoscaler;

/** Kubernetes expands this variable in the container's command. */
const OWNER = "KEELSON_OWNER";

/**
 * The autoscaler simulates the scheduler of its own minor, which should therefore be the cluster's. Its images appear
 * months after Kubernetes' releases, so a minor that the catalog lacks gets the newest image that is known to exist.
 */
export function autoscalerImage({
  lock,
  refresh,
  version,
}: Pick<AwsAddonContext, "lock" | "refresh" | "version">): string {
  if (!refresh && lock?.autoscaler && lock.kubernetes.series === version.series) return lock.autoscaler;
  const { patches } = CLUSTER_AUTOSCALER;
  const minor = patches.has(version.minor) ? version.minor : Math.max(...patches.keys());
  return `v1.${minor}.${patches.get(minor)}`;
}

/** Pools are excluded instead of selected, so that the pod can move to a new pool before its release is upgraded. */
function placement({ controlPlane, pools }: AddonContext): ChartValues {
  if (controlPlane) {
    return {
      nodeSelector: { [LABEL.controlPlane]: "" },
      tolerations: [{ key: LABEL.controlPlane, operator: "Exists" }],
    };
  }
  const unfit = pools.filter((pool) => pool.min === 0 || isInWavelengthOrLocalZone(pool)).map((pool) => pool.name);
  if (unfit.length === 0) return {};
  const nodeSelectorTerms = [{ matchExpressions: [{ key: LABEL.pool, operator: "NotIn", values: unfit }] }];
  return { affinity: { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } } } };
}

function valuesOf(context: AwsAddonContext): ChartValues {
  const { spec } = context;
  const tags = Object.entries({ ...discoveryTags(spec.name), [TAG.owner]: `$(${OWNER})` });
  return {
    fullnameOverride: name,
    rbac: { serviceAccount: { name } },
    image: { tag: autoscalerImage(context) },
    awsRegion: spec.aws?.region,
    autoDiscovery: { clusterName: spec.name, tags: tags.map((tag) => tag.join("=")) },
    extraEnv: { [OWNER]: fromOutput("owner") },
    extraArgs: {
      expander: "least-waste",
      "balance-similar-node-groups": true,
      // The chart drops what follows an underscore, so that a flag can be repeated.
      "balancing-ignore-label_pool": LABEL.pool,
      "balancing-ignore-label_zone-id": "topology.k8s.aws/zone-id",
      "skip-nodes-with-local-storage": false,
      "skip-nodes-with-system-pods": false,
      "startup-taint_cilium": startupTaintKey(spec.cilium?.values),
    },
    dnsPolicy: "Default",
    resources: { requests: { cpu: "100m", memory: "300Mi" } },
    ...placement(context),
  };
}

const BALANCE = "Pools that differ only in their names and zones grow evenly.";
const SCALE_DOWN =
  "The pods of add-ons run in kube-system, and meshed pods have an emptyDir volume. Either would keep a node for ever.";
const CONTROL_PLANE = "The autoscaler runs on the control plane, which it cannot remove.";

export const autoscaler: Addon = {
  releases(context) {
    const written = context.spec.autoscaler;
    if (!written || !isAwsContext(context)) return [];
    const release = upstreamRelease(context, CLUSTER_AUTOSCALER, written, {
      name,
      namespace: "kube-system",
      path: ["autoscaler"],
      values: valuesOf(context),
    });
    const serviceAccount = String(valueAt(release.values, ["rbac", "serviceAccount", "name"]) || name);
    return [{ ...release, role: { name: "autoscaler", serviceAccount } }];
  },
  rights: {
    role: "autoscaler",
    // Every group lists its instance types, so the autoscaler never reads an image.
    policy: ({ name: cluster, names, aws }, { owner }) => [
      {
        Sid: "LookAtGroups",
        Action: [
          "autoscaling:DescribeAutoScalingGroups",
          "autoscaling:DescribeScalingActivities",
          "ec2:DescribeInstanceTypes",
          // The autoscaler for Kubernetes 1.31 reads each group's launch template, and exits if it may not.
          "ec2:DescribeLaunchTemplateVersions",
        ],
        Resource: ["*"],
      },
      {
        Sid: "ResizeOwnGroups",
        Action: ["autoscaling:SetDesiredCapacity", "autoscaling:TerminateInstanceInAutoScalingGroup"],
        Resource: [
          `arn:${aws.partition.id}:autoscaling:${aws.region}:*:autoScalingGroup:*:autoScalingGroupName/${names.of("*")}`,
        ],
        Condition: {
          StringEquals: {
            [`aws:ResourceTag/${AUTOSCALER_TAG}/${cluster}`]: "owned",
            [`aws:ResourceTag/${TAG.owner}`]: owner,
          },
        },
      },
    ],
  },
  reasons: {
    [name]: {
      fullnameOverride: "The chart would otherwise repeat its name in the names of its objects.",
      "rbac.serviceAccount": "The autoscaler's IAM role belongs to this ServiceAccount.",
      "image.tag": "The autoscaler's version follows the minor version of Kubernetes.",
      awsRegion: "Pods cannot reach instance metadata.",
      autoDiscovery: "Only the Auto Scaling groups of this cluster's `{min, max}` pools have all of these tags.",
      extraEnv: "The owner's id tells this cluster's groups from those of a cluster with the same name.",
      "extraArgs.expander": "The pool that leaves the least CPU and memory idle grows. Older versions pick at random.",
      "extraArgs.balance-similar-node-groups": BALANCE,
      "extraArgs.balancing-ignore-label_pool": BALANCE,
      "extraArgs.balancing-ignore-label_zone-id": BALANCE,
      "extraArgs.skip-nodes-with-local-storage": SCALE_DOWN,
      "extraArgs.skip-nodes-with-system-pods": SCALE_DOWN,
      "extraArgs.startup-taint_cilium": "Cilium removes this taint from a new node, so pods need not tolerate it.",
      dnsPolicy: "The autoscaler reaches AWS even while CoreDNS is waiting for a node.",
      resources: "A pod without requests is the first that a node evicts when it runs short of memory.",
      nodeSelector: CONTROL_PLANE,
      tolerations: CONTROL_PLANE,
      affinity: "The autoscaler stays out of pools that can shrink to nothing, and out of Wavelength and Local Zones.",
    },
  },
};
