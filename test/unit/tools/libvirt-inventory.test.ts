import { join } from "node:path";
import { expect, test } from "vitest";
import { commandOf } from "../../../src/tools/command.js";
import { readInventory } from "../../../src/tools/libvirt/inventory.js";
import { Virsh } from "../../../src/tools/libvirt/virsh.js";
import { withPrograms } from "../../support/installers.js";

test.for([
  ["failed to connect to the hypervisor", "host-unreachable", "virsh --connect qemu+ssh://host.test/system list"],
  ["out of memory", "tool-failed", "virsh reports"],
])("virsh's error %j has the code %s", async ([output, code, hint]) => {
  const { PATH } = withPrograms({ virsh: `echo "error: ${output}" >&2; exit 1` });
  const virsh = new Virsh(commandOf(join(PATH, "virsh"), {}), PATH);
  const cluster = { name: "a", libvirt: { uri: "qemu+ssh://host.test/system" } };
  await expect(readInventory(virsh, cluster)).rejects.toMatchObject({ code, hint: expect.stringContaining(hint) });
});
