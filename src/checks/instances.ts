import { TYPES_PER_GROUP } from "../catalog/aws-limits.js";
import { architectureOf, familyOf, instanceType } from "../catalog/instance-types.js";
import { CONTROL_PLANE_MINIMUM } from "../catalog/kubernetes.js";
import { closest } from "../words.js";
import { itemsAt, type Rule, writtenPools, writtenTypes } from "./rule.js";

/** The Cluster Autoscaler treats amounts of memory within a few percent of each other as equal. */
const MEMORY_TOLERANCE = 0.1;

export const instanceRules: readonly Rule[] = [
  {
    id: "instance/unknown-type",
    severity: "warning",
    explanation:
      "The instance type is not in Keelson's catalog. The type may be new, so Keelson uses it, with the architecture that its name implies.",
    *find({ spec }) {
      for (const [path, type] of writtenTypes(spec)) {
        if (instanceType(type)) continue;
        const guess = closest(type, familyOf(type).keys());
        const hint = `${guess ? `Did you mean ${guess}? ` : ""}Run \`keelson check --online\` to ask AWS whether the type exists.`;
        yield { path, message: `Keelson does not know the instance type ${type}`, hint };
      }
    },
  },
  {
    id: "instance/architecture",
    severity: "error",
    explanation: "A pool has one AMI, and an AMI boots on only one CPU architecture.",
    *find({ spec }) {
      for (const [at, { instanceTypes }] of writtenPools(spec)) {
        const [first = ""] = instanceTypes;
        for (const [path, type] of itemsAt([...at, "instanceTypes"], instanceTypes)) {
          if (architectureOf(type) === architectureOf(first)) continue;
          const message = `The pool mixes two architectures: ${type} is ${architectureOf(type)}, and ${first} is ${architectureOf(first)}`;
          yield { path, message, hint: "Create a pool for each architecture." };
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
        const message = `${instanceTypes.length} instance types are too many for one Auto Scaling group`;
        yield { path: [...path, "instanceTypes"], message, hint: `List at most ${TYPES_PER_GROUP} types.` };
      }
    },
  },
  {
    id: "instance/mixed-shapes",
    severity: "warning",
    explanation:
      "The Cluster Autoscaler assumes that every node of an Auto Scaling group matches the group's first instance type. With types of different sizes, it misjudges which pods will fit.",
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
          yield {
            path,
            message,
            hint: "In a {min, max} pool, list only instance types with the same CPUs, memory and GPUs.",
          };
        }
      }
    },
  },
  {
    id: "control-plane/too-small",
    severity: "error",
    explanation:
      "kubeadm's preflight checks reject a control-plane node with fewer than 2 CPUs or less than 1700 MB of memory.",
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
