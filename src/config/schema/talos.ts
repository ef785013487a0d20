import * as z from "zod/mini";
import { patches } from "./patches.js";
import { address, byName, key, matching, option, scalarOrMapping, size, text, version, wholeNumber } from "./values.js";

export const talos = z.strictObject({
  version: option(version, "A minor or a patch. A minor means the patch that Keelson is tested with. Default: `1.12`."),
  extensions: option(
    z.array(
      matching(/^([a-z\d-]+\/)?[a-z\d][a-z\d._-]*$/, "an extension", "Write its name, such as siderolabs/iscsi-tools."),
    ),
    "The Image Factory's system extensions. `siderolabs/` may be left out.",
  ),
  kernelArgs: option(
    z.array(matching(/^[!-~]+$/, "a kernel argument", "Write each as an item of its own, with no space.")),
    "More kernel arguments.",
  ),
  imageFile: option(text, "A `metal` disk image, raw or qcow2, in place of the download."),
  patches: option(patches, "Patches for every node's configuration, applied after Keelson's."),
});

const linkName = matching(/^[\w.-]{1,15}$/, "the name of an interface", "Write one such as br0.");

const bridge = z.strictObject({
  name: key(linkName, "The bridge's interface on the host."),
  gateway: option(address, "The LAN's router. Default: the first address of `network.nodes`."),
  nameservers: option(z.array(address), "Default: the gateway."),
  firstAddress: option(address, "The nodes take their addresses from here up. Default: the tenth of `network.nodes`."),
});

export const libvirt = z.strictObject({
  uri: option(
    matching(
      /^qemu(\+[a-z\d]+)?:\/\/[^\s/]*\/system(\?\S*)?$/,
      "a QEMU system URI",
      "Write qemu:///system, or qemu+ssh://user@host/system.",
    ),
    "The host. Default: `qemu:///system`.",
  ),
  storagePool: option(
    matching(/^\w[\w.-]*$/, "the name of a storage pool", "Write one that `virsh pool-list` shows."),
    "A pool of files that exists. Default: one of the cluster's own, under `/var/lib/libvirt/images`.",
  ),
  bridge: option(
    scalarOrMapping(linkName, bridge),
    "Puts the guests on this host bridge, with static addresses, in place of a NAT network.",
  ),
});

/** The keys that the control plane and a pool have on libvirt. */
export const guest = {
  cpus: option(wholeNumber(1, 255), "On libvirt: virtual CPUs of each machine. Default: 2."),
  memory: option(size, "On libvirt: memory of each machine. Default: `4Gi`."),
  patches: option(patches, "On Talos: patches for these nodes, applied after `talos.patches`."),
};

/** A virtio disk's serial number, which holds the name, has 20 characters. */
export const dataDisks = byName(20, z.strictObject({ size: key(size, "It can grow, and never shrink.") }));
