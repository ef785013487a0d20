import { existsSync, readFileSync } from "node:fs";
import { freemem } from "node:os";
import { join } from "node:path";
import { type AwsCluster, machinesOf } from "../../../cluster/model.js";
import { KeelsonError } from "../../../errors.js";
import { KUBERNETES_BUILDS } from "../../../tools/programs.js";
import { counted, listOf } from "../../../words.js";

export const SYSTEM_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

/** Each program, and the package that has it on Debian and Ubuntu. */
const SYSTEM_PROGRAMS = {
  debootstrap: "debootstrap",
  ip: "iproute2",
  setpriv: "util-linux",
  "systemd-nspawn": "systemd-container",
  unshare: "util-linux",
};

const KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg";

/** MiB that a machine needs and that the kernel cannot reclaim. */
const MEMORY = { "control-plane": 600, worker: 150 };

/** The inotify instances of one machine. They all count against root's one limit. */
const WATCHERS = 24;

/** Set when the user wants no lab on this computer, whatever it could run. */
export function labsTurnedOff(): string | undefined {
  return process.env.KEELSON_NO_LABS ? "KEELSON_NO_LABS is set, so no lab starts" : undefined;
}

/** Why this computer cannot boot machines, if it cannot. */
export function hostObstacle(): KeelsonError | undefined {
  if (process.platform !== "linux")
    return new KeelsonError("Booting nodes needs Linux", "Run it in a Linux virtual machine, or leave --nodes out.");
  const off = labsTurnedOff();
  if (off) return new KeelsonError(off, "Unset it, or leave --nodes out.");
  if (process.geteuid?.() !== 0)
    return new KeelsonError("Booting nodes needs root", 'Run it with `sudo env "PATH=$PATH" keelson …`.');
  const missing = missingPrograms("Booting nodes", SYSTEM_PROGRAMS);
  if (missing || existsSync(KEYRING)) return missing;
  return new KeelsonError(
    `Booting nodes needs ${KEYRING}`,
    "On Debian or Ubuntu: `apt-get install debian-archive-keyring`.",
  );
}

/** `programs` gives the package of each. */
export function missingPrograms(purpose: string, programs: Readonly<Record<string, string>>): KeelsonError | undefined {
  const missing = Object.entries(programs).filter(
    ([program]) => !SYSTEM_PATH.split(":").some((folder) => existsSync(join(folder, program))),
  );
  if (missing.length === 0) return undefined;
  return new KeelsonError(
    `${purpose} needs ${listOf(missing.map(([program]) => program))}`,
    `On Debian or Ubuntu: \`apt-get install ${missing.map(([, name]) => name).join(" ")}\`.`,
  );
}

/** Why this cluster's machines cannot be booted, if they cannot. */
export function clusterObstacle(cluster: AwsCluster): KeelsonError | undefined {
  if (cluster.eks)
    return new KeelsonError("EKS's nodes need Amazon's image, so the lab cannot boot them", "Leave --nodes out.");
  const enterprise = cluster.edges.find(({ edition }) => edition === "enterprise");
  if (enterprise) {
    const message = `edges.${enterprise.name} needs HAProxy Enterprise's image, so the lab cannot boot it`;
    return new KeelsonError(message, "Boot a copy of the file with `edition: community`.");
  }
  for (const { path, runtime, kubeletVersion, postBoot } of machinesOf(cluster)) {
    const place = path.join(".");
    if (runtime === "cri-o") {
      const message = `${place} uses CRI-O, which neither Debian nor conda-forge has, so the lab cannot boot it`;
      return new KeelsonError(message, "Boot a copy of the file with `runtime: containerd`.");
    }
    if (!KUBERNETES_BUILDS.has(kubeletVersion.minor)) {
      const minors = listOf([...KUBERNETES_BUILDS.keys()].map((minor) => `1.${minor}`));
      const message = `${place} has Kubernetes ${kubeletVersion.series}, and the lab can boot only ${minors}`;
      return new KeelsonError(message, "Boot a copy of the file with one of those.");
    }
    const numeric = postBoot.findIndex((step) => "url" in step && /^[\d.]+$|^\[/.test(new URL(step.url).hostname));
    if (numeric >= 0) {
      const message = `${place}.postBoot[${numeric}] downloads from an IP address, and the lab serves only names`;
      return new KeelsonError(message, "Give the URL a host name, or use `file`.");
    }
  }
  return undefined;
}

/** Too many machines would starve the computer. `booted` of them run already. */
export function sizeObstacle({ controlPlane, pools, edges }: AwsCluster, booted = 0): KeelsonError | undefined {
  const members = controlPlane?.members.length ?? 0;
  const workers = pools.reduce((sum, { min }) => sum + min, 0) + edges.flatMap(({ sides }) => sides).length;
  const needed = members * MEMORY["control-plane"] + workers * MEMORY.worker;
  // A drill or a roll adds one machine for a while.
  const watchers = (members + workers + 1) * WATCHERS;
  const limit = Number(readFileSync("/proc/sys/fs/inotify/max_user_instances", "utf8"));
  if (watchers > limit) {
    return new KeelsonError(
      `Booting ${counted(members + workers, "machine")} needs ${watchers} inotify instances, and the kernel allows ${limit}`,
      `Keelson changes no setting of this computer. Run \`sysctl fs.inotify.max_user_instances=${watchers * 2}\`, or boot fewer.`,
    );
  }
  const free = Math.floor(freemem() / 2 ** 20);
  if (members + workers <= booted || needed <= free + booted * MEMORY.worker) return undefined;
  return new KeelsonError(
    `Booting ${counted(members + workers, "machine")} needs ${needed} MiB of memory, and ${free} MiB are free`,
    "Boot a copy of the file with smaller counts.",
  );
}
