import { TALOS_LINES, TALOS_MINIMUM } from "../../catalog/talos.js";
import { named, RELEASE } from "../../cluster/addons/release.js";
import { groupsOf } from "../../cluster/talos/model.js";
import { CONTROL_PLANE, ROOT_DISK } from "../../cluster/talos/names.js";
import { Size } from "../../config/size.js";
import { listOf, mayBeSecret } from "../../words.js";
import { type TalosRule, writtenPools } from "../rule.js";

const VERSION = ["talos", "version"];
/** A host name has 63 characters, and a node's number takes up to five of them. */
const LONGEST_POOL = 58;
/** A q35 machine has room for more, but their names would leave `vdb` to `vdz`. */
const MOST_DATA_DISKS = 25;

export const machineRules: readonly TalosRule[] = [
  {
    id: "talos/version",
    severity: "error",
    allowable: true,
    explanation: "Talos' configuration changes with its minors. Keelson writes the documents that came with 1.12.",
    *find({ cluster: { talos } }) {
      const line = talos.version.major === 1 ? TALOS_LINES.get(talos.version.minor) : undefined;
      if (line) return;
      const known = listOf(
        [...TALOS_LINES.keys()].map((minor) => `1.${minor}`),
        "or",
      );
      yield { path: VERSION, message: `Keelson does not know Talos ${talos.version.series}`, hint: `Write ${known}.` };
    },
  },
  {
    id: "talos/kubernetes",
    severity: "error",
    explanation:
      "Each Talos runs six minors of Kubernetes. `talosctl validate` accepts any, and the node then refuses it.",
    *find({ cluster: { talos, version } }) {
      const [oldest = 0, newest = Number.POSITIVE_INFINITY] = TALOS_LINES.get(talos.version.minor)?.kubernetes ?? [];
      if (oldest <= version.minor && version.minor <= newest) return;
      yield {
        path: ["kubernetes", "version"],
        message: `Talos ${talos.version.series} runs Kubernetes 1.${oldest} to 1.${newest}, not ${version.series}`,
        hint: "Choose a version in that range, or another Talos.",
        reads: [VERSION],
      };
    },
  },
  {
    id: "talos/bad-pair",
    severity: "warning",
    explanation:
      "With some pairs of Talos and Cilium, nodes have lost their network. The kernel of Talos 1.12.2 to 1.12.4 has a fault in its BPF verifier (cilium#44216). Cilium 1.19 has several such reports on later ones (cilium#46010).",
    *find({ cluster: { talos, releases } }) {
      const { series, patch = 0 } = talos.version;
      if (series === "1.12" && patch >= 2 && patch <= 4)
        yield {
          path: VERSION,
          message: `Cilium can cut nodes off on Talos ${talos.version}`,
          hint: "Use 1.12.5 or later.",
        };
      const chart = named(releases, RELEASE.cilium)?.chart;
      if (chart?.kind === "remote" && chart.version.startsWith("1.19."))
        yield {
          path: ["cilium", "version"],
          message: "Cilium 1.19 has cut Talos nodes off",
          hint: "Use 1.18 or 1.20.",
        };
    },
  },
  {
    id: "talos/image",
    severity: "error",
    explanation: "Extensions and kernel arguments are built into the image by the Image Factory.",
    *find({ spec: { talos } }) {
      for (const key of ["extensions", "kernelArgs"] as const) {
        if (talos?.imageFile === undefined || !talos[key]?.length) continue;
        const hint = "Remove one of the two.";
        yield { path: ["talos", key], atKey: true, message: `${key} cannot be added to an imageFile`, hint };
      }
    },
  },
  {
    id: "talos/machine-size",
    severity: "error",
    explanation: "Talos needs 2 CPUs and 2 GiB for a control plane, half of that for a worker, and 10 GiB of disk.",
    *find({ cluster }) {
      for (const { role, path, cpus, memory, disks } of groupsOf(cluster)) {
        const least = TALOS_MINIMUM[role];
        if (cpus < least.cpus)
          yield { path: [...path, "cpus"], message: `A ${role} node needs ${least.cpus} CPUs`, hint: "Raise it." };
        const sizes = [
          { path: [...path, "memory"], size: memory, floor: least.memory },
          ...disks.map((disk, index) => ({ ...disk, floor: index === 0 ? least.disk : 1 })),
        ];
        for (const { path, size, floor } of sizes) {
          if (size.mebibytes < floor)
            yield { path, message: `${size} is too small`, hint: `Write at least ${new Size(floor)}.` };
          else if (!Number.isSafeInteger(size.mebibytes * 2 ** 20) || !Number.isInteger(size.mebibytes))
            yield { path, message: `libvirt cannot take ${size}`, hint: "Write a whole number of Mi or Gi." };
        }
      }
    },
  },
  {
    id: "talos/pool",
    severity: "error",
    explanation:
      "A node is named `<pool>-<number>`, and its disks after it. Nothing on libvirt scales a pool, so its count is fixed.",
    *find({ spec }) {
      for (const [path, { count, dataDisks = {} }] of writtenPools(spec)) {
        const name = String(path[1]);
        if (name === CONTROL_PLANE || name.length > LONGEST_POOL) {
          const hint = `Use another, of up to ${LONGEST_POOL} characters.`;
          yield { path, atKey: true, message: "Nodes cannot be named after this pool", hint };
        }
        if (typeof count === "object")
          yield { path: [...path, "count"], message: "{min, max} needs an autoscaler on AWS", hint: "Write a number." };
        if (Object.hasOwn(dataDisks, ROOT_DISK)) {
          const at = [...path, "dataDisks", ROOT_DISK];
          yield { path: at, atKey: true, message: "That is the first disk's name", hint: "Rename it." };
        }
        if (Object.keys(dataDisks).length > MOST_DATA_DISKS) {
          const message = `A node takes up to ${MOST_DATA_DISKS} data disks`;
          yield { path: [...path, "dataDisks"], atKey: true, message, hint: "Use fewer and larger ones." };
        }
      }
    },
  },
  {
    id: "libvirt/uri",
    severity: "error",
    explanation: "The URI is an argument of `virsh`, which every user of this computer can read.",
    *find({ cluster: { libvirt } }) {
      if (mayBeSecret(libvirt.uri))
        yield { path: ["libvirt", "uri"], message: "This URI holds a password", hint: "Use SSH with a key." };
    },
  },
  {
    id: "state/region",
    severity: "error",
    explanation: "Off AWS there is no `aws.region` for the state's bucket to default to.",
    *find({ cluster: { state } }) {
      const path = ["state", "s3"];
      if (state && !state.region)
        yield { path, message: "The bucket needs a region", hint: "Add `region`.", reads: [path] };
    },
  },
];
