import { type Bounds, VOLUMES } from "../catalog/aws-limits.js";
import { type Disk, hardwareOf } from "../cluster/model.js";
import type { Rule } from "./rule.js";

type Fault = readonly [key: keyof Disk, message: string, hint: string];

const within = (value: number, [least, most]: Bounds): boolean => value >= least && value <= most;

function* sizeFaults({ size, type }: Disk): Generator<Fault> {
  const bounds = VOLUMES[type].gibibytes;
  if (!within(size.gibibytes, bounds)) {
    yield ["size", `A volume of type ${type} cannot have ${size}`, `Write ${bounds[0]}Gi to ${bounds[1]}Gi.`];
  } else if (!Number.isInteger(size.gibibytes)) {
    yield ["size", "EBS counts in whole GiB", `Write ${Math.ceil(size.gibibytes)}Gi.`];
  }
}

function* speedFaults({ size, type, iops, throughput }: Disk): Generator<Fault> {
  const limits = VOLUMES[type];
  if (!limits.iops) {
    if (iops !== undefined) yield ["iops", `The IOPS of ${type} follow from its size`, "Remove it, or use gp3."];
  } else if (iops === undefined) {
    if (!limits.iops.baseline) yield ["iops", `A volume of type ${type} needs its IOPS`, "Add `iops`, or use gp3."];
  } else {
    const { bounds, perGibibyte, baseline = 0 } = limits.iops;
    const most = Math.min(bounds[1], Math.max(baseline, size.gibibytes * perGibibyte));
    if (!within(iops, [bounds[0], most])) {
      yield [
        "iops",
        `${size} of ${type} cannot have ${iops} IOPS`,
        `Write ${bounds[0]} to ${most}, or change the size.`,
      ];
    }
  }
  if (throughput === undefined) return;
  if (!limits.throughput) {
    yield ["throughput", `The throughput of ${type} cannot be set`, "Remove it, or use gp3."];
    return;
  }
  const { bounds, perIops } = limits.throughput;
  const most = Math.floor(Math.min(bounds[1], (iops ?? limits.iops?.baseline ?? 0) * perIops));
  if (!within(throughput, [bounds[0], most])) {
    yield [
      "throughput",
      `This volume cannot have ${throughput} MiB/s`,
      `Write ${bounds[0]} to ${most}, or raise iops.`,
    ];
  }
}

export const diskRules: readonly Rule[] = [
  {
    id: "disk/limits",
    severity: "error",
    explanation:
      "Each EBS type bounds its size, IOPS and throughput. A launch template accepts any value, and then no machine starts from it.",
    *find({ cluster }) {
      for (const { path, disk } of hardwareOf(cluster)) {
        const at = [...path, "disk"];
        for (const [key, message, hint] of [...sizeFaults(disk), ...speedFaults(disk)]) {
          yield { path: [...at, key], message, hint, reads: [key === "size" ? [...at, "type"] : at] };
        }
      }
    },
  },
  {
    id: "disk/below-image",
    severity: "warning",
    explanation: "A root disk cannot be smaller than its image. `check --online` reads the image's real size.",
    *find({ cluster }) {
      for (const { path, disk, image } of hardwareOf(cluster)) {
        const { title, gibibytes } = image.stock;
        if (image.given || disk.size.gibibytes >= gibibytes || disk.size.gibibytes < 1) continue;
        const message = `${title} needs ${gibibytes}Gi, so no machine would start with ${disk.size}`;
        yield { path: [...path, "disk", "size"], message, hint: "Write 20Gi or more, to leave room for images." };
      }
    },
  },
  {
    id: "disk/key-region",
    severity: "error",
    explanation: "EBS can use only a key of its own region.",
    *find({ cluster: { aws } }) {
      const region = aws.diskKmsKey?.split(":")[3];
      if (region === undefined || region === aws.region) return;
      const message = `The key is in ${region}, and the disks are in ${aws.region}`;
      yield { path: ["aws", "diskKmsKey"], message, hint: "Use a key or a replica there.", reads: [["aws", "region"]] };
    },
  },
];
