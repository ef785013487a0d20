import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { BETA_POLICY_API, policyApiVersion } from "../../../../cluster/addons/pod-identity-flags.js";
import { type AwsCluster, machinesOf } from "../../../../cluster/model.js";
import type { Version } from "../../../../config/version.js";
import type { RunOptions } from "../../../../engine/events.js";
import { COREDNS_PACKAGE } from "../../../../tools/programs.js";
import type { Toolchain } from "../../../../tools/toolchain.js";
import { findKubernetes, KUBERNETES_COMMANDS } from "../../../api/release.js";
import { build } from "./build.js";
import coredns from "./coredns.sh?raw";
import ecrProvider from "./ecr-credential-provider.sh?raw";
import etcd from "./etcd.sh?raw";
import apiServer from "./kube-apiserver.sh?raw";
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
  /** The version of the programs that stand in for each Kubernetes version. */
  readonly builds: Readonly<Record<string, string>>;
  /** By Kubernetes minor version. */
  readonly repositories: Readonly<Record<string, string>>;
}

/** The distinct Kubernetes versions of the control plane and the kubelets, oldest first. */
function versionsOf(cluster: AwsCluster): Version[] {
  const all = machinesOf(cluster).map(({ kubeletVersion }) => [String(kubeletVersion), kubeletVersion] as const);
  return [...new Map(all).values()].sort((a, b) => a.minor - b.minor || (a.patch ?? 0) - (b.patch ?? 0));
}

function buildSystem(toolchain: Toolchain, options: RunOptions): Promise<string> {
  return build(
    {
      name: "system",
      script: system,
      files: { "etcd.sh": etcd, "coredns.sh": coredns },
      inputs: async () => {
        const COREDNS = join(await toolchain.install(COREDNS_PACKAGE), "bin/coredns");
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
  const builds: Record<string, string> = {};
  const versions = versionsOf(cluster);
  for (const version of versions) {
    const programs = await findKubernetes(toolchain, version, KUBERNETES_COMMANDS);
    const args = Object.entries(programs.paths).map((pair) => pair.join("="));
    const runsBeta = policyApiVersion(programs.version) === BETA_POLICY_API;
    const needsGate = runsBeta && ![undefined, BETA_POLICY_API].includes(policyApiVersion(version));
    const recipe = {
      name: `kubernetes-${version}-of-${programs.version}`,
      script: kubernetes,
      files: {
        "kubelet.service": kubeletUnit,
        "kubeadm.service": kubeadmUnit,
        "ecr-credential-provider": ecrProvider,
        ...(needsGate && { "kube-apiserver.sh": apiServer }),
      },
      inputs: () => Promise.resolve({ env: { SYSTEM, VERSION: String(version) }, args }),
    };
    builds[String(version)] = String(programs.version);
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
  return { system: SYSTEM, kubernetes: folders, builds, repositories };
}
