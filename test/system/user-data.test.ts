import { join } from "node:path";
import { execa } from "execa";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { needs } from "../support/programs.js";
import { folderWith, WAVELENGTH } from "../support/project.js";
import { cloudConfigs, filesOf, SCENARIOS } from "../support/rendered.js";

describe.for(SCENARIOS)("cloud-init accepts %s", ([, text]) => {
  test("cloud-init schema", async (context) => {
    needs(context, "cloud-init", "cloud-init", "--version");
    for (const [, config] of await cloudConfigs(await filesOf(text))) {
      const cwd = folderWith({ config, settings: "datasource_list: [None]\n" });
      const { stdout } = await execa("cloud-init", ["schema", "-c", "config"], {
        cwd,
        env: { CLOUD_CFG: join(cwd, "settings") },
      });
      expect(stdout).toMatch(/^Valid /m);
    }
  });
});

test("on an EKS node with no NAT gateway, a pod of a second interface leaves the VPC through the first", async (context) => {
  needs(context, "user and network namespaces, and iproute2", "unshare", "-rn", "ip", "link");
  const configs = new Map(await cloudConfigs(await filesOf(WAVELENGTH)));
  expect(parse(configs.get("infra/boot/pool-region.mime")).bootcmd).toBeUndefined();
  // The last two lines are what Cilium sets up for a pod.
  const node = `for n in 0 1; do ip link add en$n type veth peer far$n; ip link set far$n up; ip link set en$n up
      ip address add 10.0.128.1$n/20 dev en$n; done
    ip route add default via 10.0.128.1 dev en0
    ip route add default via 10.0.128.1 dev en1 table 11
    ip rule add from 10.0.128.11 lookup 11 priority 111
    "$@"; "$@"; for to in 192.0.2.1 10.0.0.9; do ip route get $to from 10.0.128.11 | grep -o 'en[01]'; done`;
  const command = parse(configs.get("infra/boot/pool-casablanca.mime")).bootcmd.at(-1);
  expect((await execa("unshare", ["-rn", "bash", "-ec", node, "node", ...command])).stdout).toBe("en0\nen1");
});
