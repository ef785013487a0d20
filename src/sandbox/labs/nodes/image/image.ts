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

/** The folders of the node image. Each script in this folder says what it puts in its own. */
export interface NodeImage {
  readonly system: string;
  /** By version. */
  readonly kubernetes: Readonly<Record<string, string>>;
  /** By minor. */
  readonly repositories: Readonly<Record<string, string>>;
}

/** The control plane's version, and those of the kubelets. */
export function versionsOf(cluster: AwsCluster): Version[] {
  const all = machinesOf(cluster).map(({ kubeletVersion }) => [String(kubeletVersion), kubeletVersion] as const);
  return [...new Map(all).values()].sort((a, b) => a.minor - b.minor || (a.patch ?? 0) - (b.patch ?? 0));
}

/** The version whose programs serve for this one. conda-forge has few patches. */
export function buildOf(version: Version): Version | undefined {
  const patches = KUBERNETES_BUILDS.get(version.minor);
  if (!patches) return undefined;
  return new Version(1, version.minor, patches.find((patch) => patch === version.patch) ?? Math.max(...patches));
}

/** Builds whatever the cache lacks. */
export async function nodeImage(cluster: AwsCluster, toolchain: Toolchain, options: RunOptions): Promise<NodeImage> {
  const SYSTEM = await build(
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

  // These are kept within the system's folder, because they fit no other.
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
