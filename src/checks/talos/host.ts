import { nodesOf } from "../../cluster/talos/model.js";
import { domainOf, ROOT_DISK, volumeOf } from "../../cluster/talos/names.js";
import type { Cidr } from "../../config/cidr.js";
import { Size } from "../../config/size.js";
import type { Rule, TalosSubject } from "../rule.js";

/** What a libvirt host has. Sizes are in MiB, and what could not be found out is absent. */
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
  /** The ranges of its other networks, each with what has it. */
  readonly ranges: readonly (readonly [owner: string, range: Cidr])[];
  readonly bridges: readonly string[] | undefined;
  /** Whether this computer has a route to the guests, other than its default one. */
  readonly routed: boolean | undefined;
}

export interface HostSubject extends TalosSubject {
  readonly facts: HostFacts;
}

/** What a new node writes at once: its share of the image, and the container images. */
const FIRST_WRITES = 4096;

const amount = (mebibytes: number): string => `${Math.round(new Size(mebibytes).gibibytes * 10) / 10} GiB`;
const sum = (values: readonly number[]): number => values.reduce((total, value) => total + value, 0);

/** The disks' capacity that is still to be made, and how much of it is used at once. */
function growth({ cluster, facts }: HostSubject): { capacity: number; atOnce: number } {
  const disks = nodesOf(cluster).flatMap(({ name, group }) =>
    group.disks.map((disk) => ({ ...disk, has: facts.volumes.get(volumeOf(cluster.name, name, disk.name)) })),
  );
  return {
    capacity: sum(disks.map(({ size, has = 0 }) => size.mebibytes - has)),
    atOnce: disks.filter(({ name, has }) => name === ROOT_DISK && has === undefined).length * FIRST_WRITES,
  };
}

/** `plan` and `up` apply these before they make anything, and so does `check --online`. */
export const hostRules: readonly Rule<HostSubject>[] = [
  {
    id: "host/memory",
    severity: "error",
    allowable: true,
    explanation: "A host that runs out of memory kills a guest. With swap or KSM it may hold more than it has free.",
    *find({ cluster, facts: { running, freeMemory = Number.POSITIVE_INFINITY } }) {
      const more = nodesOf(cluster).map(
        ({ name, group }) => group.memory.mebibytes - (running.get(domainOf(cluster.name, name)) ?? 0),
      );
      if (sum(more) <= freeMemory) return;
      const message = `The guests need ${amount(sum(more))} more memory, and the host has ${amount(freeMemory)} free`;
      yield { path: ["libvirt"], atKey: true, message, hint: "Lower `memory` or `count`, or free some." };
    },
  },
  {
    id: "host/disk",
    severity: "error",
    allowable: true,
    explanation: "A new node writes about 4 GiB at once. A guest whose disk cannot grow is paused.",
    *find(subject) {
      const [{ atOnce }, { freeDisk = Number.POSITIVE_INFINITY }] = [growth(subject), subject.facts];
      if (atOnce <= freeDisk) return;
      const message = `The new nodes need ${amount(atOnce)} at once, and the storage pool has ${amount(freeDisk)} free`;
      yield { path: ["libvirt", "storagePool"], message, hint: "Free some, or name another pool." };
    },
  },
  {
    id: "host/disk-overcommitted",
    severity: "warning",
    explanation: "Disks take room only as they are written to.",
    *find(subject) {
      const [{ atOnce, capacity }, { freeDisk = Number.POSITIVE_INFINITY }] = [growth(subject), subject.facts];
      if (atOnce > freeDisk || capacity <= freeDisk) return;
      const message = `The disks can grow by ${amount(capacity)}, and the storage pool has ${amount(freeDisk)} free`;
      yield { path: ["libvirt", "storagePool"], message, hint: "Watch its free room." };
    },
  },
  {
    id: "host/storage-pool",
    severity: "error",
    explanation: "The disks are qcow2 files that share one image, so their pool must be a running one of files.",
    *find({ facts: { poolFault } }) {
      const hint = "See `virsh pool-list --all --details`, or leave it out and the cluster gets its own.";
      if (poolFault) yield { path: ["libvirt", "storagePool"], message: poolFault, hint };
    },
  },
  {
    id: "host/network",
    severity: "error",
    explanation: "libvirt defines a second network on the same range, and fails only to start it. A bridge must exist.",
    *find({ cluster: { network }, facts: { ranges, bridges } }) {
      if (network.bridge && bridges && !bridges.includes(network.bridge)) {
        const hint = "Make it first, with the LAN's interface in it.";
        yield { path: ["libvirt", "bridge"], message: `The host has no bridge ${network.bridge}`, hint };
      }
      const [owner, range] = ranges.find(([, other]) => other.overlaps(network.nodes)) ?? [];
      if (owner && !network.bridge) {
        const message = `${network.nodes} overlaps ${range} of ${owner}`;
        yield { path: ["network", "nodes"], message, hint: "Choose another range." };
      }
    },
  },
  {
    id: "host/route",
    severity: "error",
    allowable: true,
    explanation: "Keelson configures each guest at its own address, which is behind a remote host's NAT.",
    *find({ cluster: { libvirt, network }, facts: { routed } }) {
      if (!libvirt.remote || network.bridge || routed !== false) return;
      yield {
        path: ["libvirt", "uri"],
        message: `This computer has no route to the guests in ${network.nodes}`,
        hint: `Run \`ip route add ${network.nodes} via <address of ${libvirt.remote}>\`, and have that host's firewall forward new connections to the range. Or use libvirt.bridge.`,
      };
    },
  },
  {
    id: "host/no-kvm",
    severity: "warning",
    explanation: "Without KVM, QEMU emulates the CPU, and a cluster is many times slower.",
    *find({ facts }) {
      const hint = "Turn virtualisation on in its firmware, or nested virtualisation if it is itself a guest.";
      if (!facts.kvm)
        yield { path: ["libvirt", "uri"], message: "The host has no KVM, so the guests are emulated", hint };
    },
  },
];
