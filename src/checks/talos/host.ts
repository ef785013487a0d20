import { nodesOf } from "../../cluster/talos/model.js";
import { domainOf, ROOT_DISK, volumeOf } from "../../cluster/talos/names.js";
import type { Cidr } from "../../config/cidr.js";
import { Size } from "../../config/size.js";
import type { Rule, TalosSubject } from "../rule.js";

/** Facts about a libvirt host. Sizes are in MiB, and a fact that could not be determined is undefined. */
export interface HostFacts {
  readonly kvm: boolean;
  readonly freeMemory: number | undefined;
  /** The memory of the cluster's running domains, by name. */
  readonly running: ReadonlyMap<string, number>;
  /** Why `libvirt.storagePool` cannot be used. */
  readonly poolFault: string | undefined;
  readonly freeDisk: number | undefined;
  /** The capacity of the cluster's volumes, by name. */
  readonly volumes: ReadonlyMap<string, number>;
  /** The ranges of the host's other networks, each with a description of its owner. */
  readonly ranges: readonly (readonly [owner: string, range: Cidr])[];
  readonly bridges: readonly string[] | undefined;
  /** Whether this computer has a route to the virtual machines, other than its default route. */
  readonly routed: boolean | undefined;
}

export interface HostSubject extends TalosSubject {
  readonly facts: HostFacts;
}

/** The MiB that a new node writes right away: its share of the Talos image, and the container images. */
const FIRST_WRITES = 4096;

const amount = (mebibytes: number): string => `${Math.round(new Size(mebibytes).gibibytes * 10) / 10} GiB`;
const sum = (values: readonly number[]): number => values.reduce((total, value) => total + value, 0);

/** The disk capacity that `up` would add, and how much of that is written right away. */
function growth({ cluster, facts }: HostSubject): { capacity: number; atOnce: number } {
  const disks = nodesOf(cluster).flatMap(({ name, group }) =>
    group.disks.map((disk) => ({ ...disk, has: facts.volumes.get(volumeOf(cluster.name, name, disk.name)) })),
  );
  return {
    capacity: sum(disks.map(({ size, has = 0 }) => size.mebibytes - has)),
    atOnce: disks.filter(({ name, has }) => name === ROOT_DISK && has === undefined).length * FIRST_WRITES,
  };
}

/** `plan` and `up` apply these rules before they create anything. `check --online` applies them too. */
export const hostRules: readonly Rule<HostSubject>[] = [
  {
    id: "host/memory",
    severity: "error",
    allowable: true,
    explanation:
      "A host that runs out of memory kills a virtual machine. With swap or KSM, a host may be able to run more than its free memory suggests.",
    *find({ cluster, facts: { running, freeMemory = Number.POSITIVE_INFINITY } }) {
      const more = nodesOf(cluster).map(
        ({ name, group }) => group.memory.mebibytes - (running.get(domainOf(cluster.name, name)) ?? 0),
      );
      if (sum(more) <= freeMemory) return;
      const message = `The virtual machines need ${amount(sum(more))} more memory, but the host has ${amount(freeMemory)} free`;
      yield { path: ["libvirt"], atKey: true, message, hint: "Lower `memory` or `count`, or free memory on the host." };
    },
  },
  {
    id: "host/disk",
    severity: "error",
    allowable: true,
    explanation: "A new node writes about 4 GiB right away. libvirt pauses a virtual machine whose disk cannot grow.",
    *find(subject) {
      const [{ atOnce }, { freeDisk = Number.POSITIVE_INFINITY }] = [growth(subject), subject.facts];
      if (atOnce <= freeDisk) return;
      const message = `The new nodes need ${amount(atOnce)} right away, but the storage pool has ${amount(freeDisk)} free`;
      yield {
        path: ["libvirt", "storagePool"],
        message,
        hint: "Free space in the storage pool, or name another one in libvirt.storagePool.",
      };
    },
  },
  {
    id: "host/disk-overcommitted",
    severity: "warning",
    explanation:
      "The disks are thin-provisioned: they use space only as they are written to, so they can outgrow the storage pool later.",
    *find(subject) {
      const [{ atOnce, capacity }, { freeDisk = Number.POSITIVE_INFINITY }] = [growth(subject), subject.facts];
      if (atOnce > freeDisk || capacity <= freeDisk) return;
      const message = `The disks can grow by ${amount(capacity)}, but the storage pool has ${amount(freeDisk)} free`;
      yield {
        path: ["libvirt", "storagePool"],
        message,
        hint: "Monitor the storage pool's free space, or make the disks smaller.",
      };
    },
  },
  {
    id: "host/storage-pool",
    severity: "error",
    explanation:
      "The disks are qcow2 files that share one backing image, so their storage pool must be file-based and running.",
    *find({ facts: { poolFault } }) {
      const hint =
        "Choose a pool from `virsh pool-list --all --details`, or remove `storagePool` so that the cluster gets its own.";
      if (poolFault) yield { path: ["libvirt", "storagePool"], message: poolFault, hint };
    },
  },
  {
    id: "host/network",
    severity: "error",
    explanation:
      "libvirt lets you define a second network on a range that is in use, and fails only when it starts that network. A bridge that the cluster file names must already exist.",
    *find({ cluster: { network }, facts: { ranges, bridges } }) {
      if (network.bridge && bridges && !bridges.includes(network.bridge)) {
        const hint = "Create the bridge on the host, and add the LAN's interface to it.";
        yield { path: ["libvirt", "bridge"], message: `The host has no bridge ${network.bridge}`, hint };
      }
      const [owner, range] = ranges.find(([, other]) => other.overlaps(network.nodes)) ?? [];
      if (owner && !network.bridge) {
        const message = `${network.nodes} overlaps ${range} of ${owner}`;
        yield { path: ["network", "nodes"], message, hint: "Choose another range for network.nodes." };
      }
    },
  },
  {
    id: "host/route",
    severity: "error",
    allowable: true,
    explanation:
      "Keelson connects to each virtual machine's own address to configure it. On a remote host that address is behind NAT, so this computer needs a route to it.",
    *find({ cluster: { libvirt, network }, facts: { routed } }) {
      if (!libvirt.remote || network.bridge || routed !== false) return;
      yield {
        path: ["libvirt", "uri"],
        message: `This computer has no route to the virtual machines in ${network.nodes}`,
        hint: `Run \`ip route add ${network.nodes} via <address of ${libvirt.remote}>\`, and make that host's firewall forward new connections to the range. Alternatively, use libvirt.bridge.`,
      };
    },
  },
  {
    id: "host/no-kvm",
    severity: "warning",
    explanation: "Without KVM, QEMU emulates the CPU, which makes the cluster many times slower.",
    *find({ facts }) {
      const hint =
        "Enable virtualisation in the host's firmware. If the host is itself a virtual machine, enable nested virtualisation.";
      if (!facts.kvm)
        yield { path: ["libvirt", "uri"], message: "The host has no KVM, so the virtual machines are emulated", hint };
    },
  },
];
