import { FAMILIES } from "./instance-families.generated.js";

export type Architecture = "amd64" | "arm64";

export interface InstanceType {
  readonly cpus: number;
  readonly memoryMiB: number;
  readonly gpus: number;
}

/** Every type that the catalog knows in the family of `name`. */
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

/** AWS marks Graviton with a `g` after the generation's digit, so this holds for types newer than the catalog too. */
export function architectureOf(name: string): Architecture {
  return /^(a1\.|[a-z]+\d+g|p\d+e?-gb)/.test(name) ? "arm64" : "amd64";
}

/** The G and P families have NVIDIA's, except that g4ad has AMD's. */
export function hasNvidiaGpu(name: string): boolean {
  return /^(gr?|p)\d/.test(name) && !name.startsWith("g4ad.");
}

/** EC2's name for an architecture. */
export function ec2Architecture(architecture: Architecture): "x86_64" | "arm64" {
  return architecture === "amd64" ? "x86_64" : "arm64";
}
