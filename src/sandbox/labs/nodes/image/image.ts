import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { type AwsCluster, machinesOf } from "../../../../cluster/model.js";
import { Version } from "../../../../config/version.js";
import type { RunOptions } from "../../../../engine/events.js";
import { KUBERNETES_BUILDS, NODE_PACKAGES } from "../../../../tools/programs.js";
import type { Toolchain } from "../../../../tools/toolchain.js";
import { build } from "./build.js";
import coredns from "./coredns.sh?raw";
import etcd from "./etcd.sh?raw";
import kubeadmUnit from "./kubeadm.service?raw";
import kubeletUnit from "./kubelet.service?raw";
import kubernetes from "./kubernetes.sh?raw";
import repository from "./repository.sh?raw";
import system from "./system.sh?raw";

/** The directories of the node image. The header of each build script lists what its directory contains. */
export interface NodeImage {
  readonly system: string;
  /** By Kubernetes version. */
  readonly kubernetes: Readonly<Record<string, string>>;
  /** By Kubernetes minor version. */
  readonly repositories: Readonly<Record<string, string>>;
}

/** The distinct Kubernetes versions of the control plane and the kubelets, oldest first. */
export function versionsOf(cluster: AwsCluster): Version[] {
  const all = machinesOf(cluster).map(({ kubeletVersion }) => [String(kubeletVersion), kubeletVersion] as const);
  return [...new Map(all).values()].sort((a, b) => a.minor - b.minor || (a.patch ?? 0) - (b.patch ?? 0));
}

/** The version whose binaries stand in for `version`, because conda-forge packages only a few patch releases. */
export function buildOf(version: Version): Version | undefined {
  const patches = KUBERNETES_BUILDS.get(version.minor);
  if (!patches) return undefined;
  return new Version(1, version.minor, patches.find((patch) => patch === version.patch) ?? Math.max(...patches));
}

function buildSystem(toolchain: Toolchain, options: RunOptions): Promise<string> {
  return build(
    {
      name: "system",
      script: system,
      files: { "etcd.sh": etcd, "coredns.sh": coredns },
      inputs: async () => {
        const COREDNS = join(await toolchain.install(NODE_PACKAGES.coredns), "bin/coredns");
        return { env: { COREDNS, MIRROR: process.env.KEELSON_DEBIAN_MIRROR } };
      },
    },
    options,
  );
}

/**
 * Builds the parts of the image that are not cached yet. A sandbox that has booted machines passes their base system as
 * `systemInUse`, and keeps it: each base system has its own apt signing key, and those machines trust no other.
 */
export async function nodeImage(
  cluster: AwsCluster,
  toolchain: Toolchain,
  options: RunOptions,
  systemInUse?: string,
): Promise<NodeImage> {
  const SYSTEM = systemInUse && existsSync(systemInUse) ? systemInUse : await buildSystem(toolchain, options);

  // The other parts are stored in the base system's directory, because they work only with that build of it.
  const folders: Record<string, string> = {};
  const versions = versionsOf(cluster);
  for (const version of versions) {
    const built = String(buildOf(version));
    const programs = async (name: string): Promise<string> =>
      join(await toolchain.install({ name, version: built }), "bin");
    const recipe = {
      name: `kubernetes-${version}-of-${built}`,
      script: kubernetes,
      files: { "kubelet.service": kubeletUnit, "kubeadm.service": kubeadmUnit },
      inputs: async () => {
        const [SERVER, CLIENT] = [await programs(NODE_PACKAGES.server), await programs(NODE_PACKAGES.client)];
        return { env: { SYSTEM, SERVER, CLIENT, VERSION: String(version) } };
      },
    };
    folders[String(version)] = await build(recipe, options, SYSTEM);
  }

  const repositories: Record<string, string> = {};
  for (const series of new Set(versions.map((version) => version.series))) {
    const args = versions.flatMap((version) => (version.series === series ? (folders[String(version)] ?? []) : []));
    const recipe = {
      name: `repository-${series}`,
      script: repository,
      files: { sources: args.map((folder) => folder.slice(dirname(folder).length)).join("\n") },
      inputs: () => Promise.resolve({ env: { SYSTEM }, args }),
    };
    repositories[series] = await build(recipe, options, SYSTEM);
  }
  return { system: SYSTEM, kubernetes: folders, repositories };
}
