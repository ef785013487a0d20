import { FAMILIES } from "./instance-families.generated.js";

export type Architecture = "amd64" | "arm64";

export interface InstanceType {
  readonly cpus: number;
  readonly memoryMiB: number;
  readonly gpus: number;
}

/** Returns every known instance type in the same family as `name`. */
export function familyOf(name: string): Map<string, InstanceType> {
  const family = name.slice(0, name.indexOf("."));
  const sizes = Object.hasOwn(FAMILIES, family) ? (FAMILIES[family]?.split(" ") ?? []) : [];
  return new Map(
    sizes.map((entry) => {
      const [size, cpus, gibibytes, gpus = 0] = entry.split(":");
      const memoryMiB = Math.round(Number(gibibytes) * 1024);
      return [`${family}.${size}`, { cpus: Number(cpus), memoryMiB, gpus: Number(gpus) }];
    }),
  );
}

export function instanceType(name: string): InstanceType | undefined {
  return familyOf(name).get(name);
}

/** AWS marks Graviton types with a `g` after the generation, so this also works for types newer than the catalog. */
export function architectureOf(name: string): Architecture {
  return /^(a1\.|[a-z]+\d+g|p\d+e?-gb)/.test(name) ? "arm64" : "amd64";
}

/** The G and P families have NVIDIA GPUs, except for g4ad, whose GPUs are AMD's. */
export function hasNvidiaGpu(name: string): boolean {
  return /^(gr?|p)\d/.test(name) && !name.startsWith("g4ad.");
}

/** EC2's name for an architecture. */
export function ec2Architecture(architecture: Architecture): "x86_64" | "arm64" {
  return architecture === "amd64" ? "x86_64" : "arm64";
}
