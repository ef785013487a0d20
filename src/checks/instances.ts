import { TYPES_PER_GROUP } from "../catalog/aws-limits.js";
import { architectureOf, familyOf, instanceType } from "../catalog/instance-types.js";
import { CONTROL_PLANE_MINIMUM } from "../catalog/kubernetes.js";
import { closest } from "../words.js";
import { itemsAt, type Rule, writtenPools, writtenTypes } from "./rule.js";

/** The autoscaler itself treats memory within a few percent as equal. */
const MEMORY_TOLERANCE = 0.1;

export const instanceRules: readonly Rule[] = [
  {
    id: "instance/unknown-type",
    severity: "warning",
    explanation:
      "The type is not in Keelson's catalog. It may be new, so it is used, with the architecture its name implies.",
    *find({ spec }) {
      for (const [path, type] of writtenTypes(spec)) {
        if (instanceType(type)) continue;
        const guess = closest(type, familyOf(type).keys());
        const hint = `${guess ? `Did you mean ${guess}? ` : ""}\`keelson check --online\` asks AWS.`;
        yield { path, message: `Keelson does not know the instance type ${type}`, hint };
      }
    },
  },
  {
    id: "instance/architecture",
    severity: "error",
    explanation: "A pool has one image, and an image boots on one architecture.",
    *find({ spec }) {
      for (const [at, { instanceTypes }] of writtenPools(spec)) {
        const [first = ""] = instanceTypes;
        for (const [path, type] of itemsAt([...at, "instanceTypes"], instanceTypes)) {
          if (architectureOf(type) === architectureOf(first)) continue;
          const message = `Two architectures in one pool: ${type} is ${architectureOf(type)}, and ${first} is ${architectureOf(first)}`;
          yield { path, message, hint: "Make a pool for each architecture." };
        }
      }
    },
  },
  {
    id: "instance/too-many-types",
    severity: "error",
    explanation: "An Auto Scaling group takes at most 40 instance types.",
    *find({ cluster }) {
      for (const { path, manager, instanceTypes } of cluster.pools) {
        if (manager !== "auto-scaling" || instanceTypes.length <= TYPES_PER_GROUP) continue;
        const message = `${instanceTypes.length} instance types are too many for one group`;
        yield { path: [...path, "instanceTypes"], message, hint: `Keep at most ${TYPES_PER_GROUP}.` };
      }
    },
  },
  {
    id: "instance/mixed-shapes",
    severity: "warning",
    explanation: "The autoscaler takes every node of a group to be like its first type, and misjudges what will fit.",
    *find({ cluster }) {
      for (const pool of cluster.pools.filter(({ autoscaled }) => autoscaled)) {
        const [first = ""] = pool.instanceTypes;
        const model = instanceType(first);
        for (const [path, type] of itemsAt([...pool.path, "instanceTypes"], pool.instanceTypes)) {
          const shape = instanceType(type);
          if (!model || !shape) continue;
          const alike = Math.abs(shape.memoryMiB / model.memoryMiB - 1) <= MEMORY_TOLERANCE;
          if (alike && shape.cpus === model.cpus && shape.gpus === model.gpus) continue;
          const message = `${type} differs from ${first} in CPUs, memory or GPUs`;
          yield { path, message, hint: "In a {min, max} pool, use types of one shape." };
        }
      }
    },
  },
  {
    id: "control-plane/too-small",
    severity: "error",
    explanation: "kubeadm's preflight refuses a control plane with less than 2 CPUs or 1700 MB of memory.",
    *find({ cluster }) {
      const [type = ""] = cluster.controlPlane?.instanceTypes ?? [];
      const shape = instanceType(type);
      const { cpus, memoryMiB } = CONTROL_PLANE_MINIMUM;
      if (!shape || (shape.cpus >= cpus && shape.memoryMiB >= memoryMiB)) return;
      yield {
        path: ["controlPlane", "instanceType"],
        message: `kubeadm needs ${cpus} CPUs and ${memoryMiB} MB, and ${type} has ${shape.cpus} and ${shape.memoryMiB} MB`,
        hint: `Use ${architectureOf(type) === "arm64" ? "t4g" : "t3"}.medium or larger.`,
      };
    },
  },
];
