import { writeFile } from "node:fs/promises";
import { extname } from "node:path";
import { Document, isSeq, visit } from "yaml";
import { DEFAULT_MINOR } from "../catalog/kubernetes.js";
import { compile } from "../checks/compile.js";
import { load } from "../config/load.js";
import type { ClusterFile } from "../config/schema/cluster.js";
import { hasCode, KeelsonError, messageOf } from "../errors.js";

export interface Starter {
  readonly distribution: string;
  readonly name?: string;
  readonly region?: string;
  /** Who may reach the API. */
  readonly allowCidr?: string;
}

/** `allowCidr` is reserved for documentation, so a file that keeps it admits nobody. */
export const STARTER_DEFAULTS = { name: "my-cluster", region: "eu-north-1", allowCidr: "203.0.113.0/24" } as const;

/** Regions in which many accounts have no zone `b`. */
const SECOND_ZONES: Readonly<Record<string, string | undefined>> = { "ap-northeast-1": "c", "us-west-1": "c" };

export function starterFile({ distribution, ...given }: Starter): ClusterFile {
  const {
    name = STARTER_DEFAULTS.name,
    region = STARTER_DEFAULTS.region,
    allowCidr = STARTER_DEFAULTS.allowCidr,
  } = given;
  if (distribution.toLowerCase() === "talos") {
    return {
      version: 1,
      name,
      kubernetes: { distribution: "talos", version: `1.${DEFAULT_MINOR}` },
      libvirt: { uri: "qemu:///system" },
      network: { nodes: "10.17.3.0/24" },
      controlPlane: { count: 1, cpus: 2, memory: "4Gi" },
      pools: { general: { count: 1, cpus: 2, memory: "4Gi" } },
      cilium: { addressPools: { services: { start: "10.17.3.130", stop: "10.17.3.179" } } },
    };
  }
  return {
    version: 1,
    name,
    kubernetes: { distribution: distribution.toLowerCase() as "kubeadm", version: `1.${DEFAULT_MINOR}` },
    aws: { region, zones: [`${region}a`, `${region}${SECOND_ZONES[region] ?? "b"}`] },
    api: { allowCidrs: [allowCidr] },
    ...(distribution.toLowerCase() !== "eks" && { controlPlane: { count: 1, instanceType: "t3.medium" } }),
    pools: { general: { count: 2, capacity: "spot", instanceTypes: ["t3.large", "m5.large", "m6i.large"] } },
  };
}

/** Writes a starter file in the format that its name says. It never overwrites. */
export async function init(file: string, starter: Starter): Promise<void> {
  const text = await starterText(extname(file), starter);
  try {
    await writeFile(file, text, { flag: "wx" });
  } catch (error) {
    if (hasCode(error, "EEXIST")) throw new KeelsonError(`${file} exists already`, "Name another file.");
    throw new KeelsonError(
      `Cannot write ${file}: ${messageOf(error)}`,
      "Name a file in a folder that you can write to.",
    );
  }
}

export async function starterText(extension: string, starter: Starter): Promise<string> {
  const content = starterFile(starter);
  compile({ ...(await load(content)), file: "The starter file", lock: undefined });
  const json = JSON.stringify(content, null, 2);
  if (extension === ".json") return `${json}\n`;
  if (extension === ".ts") {
    return `import { defineCluster } from "keelson";\n\nexport default defineCluster(${json.replace(/"(\w+)":/g, "$1:")});\n`;
  }
  const document = new Document(content);
  document.commentBefore = " `keelson check` finds mistakes. `keelson rehearse` tries it all on this computer.";
  visit(document, {
    Seq(_, list) {
      list.flow = true;
    },
  });
  const ranges = document.getIn(["api", "allowCidrs"]);
  if (isSeq(ranges) && content.api?.allowCidrs?.[0] === STARTER_DEFAULTS.allowCidr) {
    ranges.comment = " Put your own address here: this range admits nobody.";
  }
  return document.toString({ flowCollectionPadding: false }).replace(/\n(?=\w+:\n)/g, "\n\n");
}
