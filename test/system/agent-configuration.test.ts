import { readFileSync } from "node:fs";
import { execaSync } from "execa";
import fc from "fast-check";
import { expect, test } from "vitest";
import { ruleset } from "../../src/agent/packets.js";
import { storeProxyConfig } from "../../src/agent/proxy/config.js";
import { route } from "../../src/agent/routes.js";
import { haproxyConfig } from "../../src/render/edge/haproxy.js";
import { EDGE, node, service, slice } from "../support/agent-objects.js";
import { needs } from "../support/programs.js";
import { folderWith } from "../support/project.js";

test("no text of the cluster's reaches a configuration, and HAProxy and nftables accept them all", async (context) => {
  needs(context, "haproxy", "/usr/sbin/haproxy", "-v");
  needs(context, "nftables, and user namespaces", "unshare", "-Urn", "/usr/sbin/nft", "list", "ruleset");
  const hostile = fc.constantFrom("\nlisten INJECTED", "10.0.0.1 INJECTED", "10.0.0.0/8 } INJECTED", "; INJECTED #");
  const address = fc.oneof(
    hostile,
    fc.ipV4(),
    fc.nat(255).map((last) => `10.0.0.${last}`),
  );
  const range = fc.oneof(
    hostile,
    fc.tuple(fc.ipV4(), fc.nat(32)).map((parts) => parts.join("/")),
  );
  const proxyConfig = `${folderWith()}/haproxy.cfg`;
  const property = fc.asyncProperty(
    hostile,
    fc.array(address),
    fc.array(range),
    fc.boolean(),
    async (text, addresses, ranges, routablePods) => {
      const ports = [
        { name: text, protocol: "TCP", port: 80, nodePort: 30080 },
        { name: text, protocol: "UDP", port: 53, nodePort: 30053 },
      ];
      const snapshot = {
        services: [
          service(
            "web",
            { ports, loadBalancerSourceRanges: ranges },
            { annotations: { "keelson/proxy-protocol": "v2" } },
          ),
          service(text),
        ],
        slices: [
          slice(
            addresses.map((one) => [one, { zone: text, nodeName: text }]),
            [{ name: text, port: 8080 }],
          ),
        ],
        nodes: addresses.map((one, index) => node(text + index, one, text)),
      };
      const { listeners } = route({ ...EDGE, routablePods }, snapshot);
      const rules = ruleset(EDGE, listeners);
      await storeProxyConfig(
        { ...EDGE, haproxy: haproxyConfig({ extraConfig: "" }), proxyConfig, proxyProgram: "/usr/sbin/haproxy" },
        listeners,
        true,
      );
      execaSync("unshare", ["-Urn", "/usr/sbin/nft", "--file", "-"], { input: rules });
      expect(rules + readFileSync(proxyConfig, "utf8")).not.toContain("INJECTED");
    },
  );
  await fc.assert(property, { numRuns: 40 });
});
