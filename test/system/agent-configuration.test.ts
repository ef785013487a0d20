import { readFileSync } from "node:fs";
import { execaSync } from "execa";
import fc from "fast-check";
import { expect, test } from "vitest";
import { nodeOf, serviceOf, sliceOf } from "../../src/agent/cluster/objects.js";
import { ruleset } from "../../src/agent/packets.js";
import { storeProxyConfig } from "../../src/agent/proxy/config.js";
import { route } from "../../src/agent/routes.js";
import { haproxyConfig } from "../../src/render/edge/haproxy.js";
import { needs } from "../support/programs.js";
import { folderWith } from "../support/project.js";

const HERE = "eu-west-3-cmn-wlz-1a";

const EDGE = {
  zone: HERE,
  vpc: "10.0.0.0/16",
  routablePods: true,
  address: "10.0.216.5",
  floating: "10.0.216.4",
  ports: [
    { protocol: "tcp", first: 80, last: 81 },
    { protocol: "udp", first: 53, last: 53 },
  ],
};

const service = (name, spec = {}, metadata = {}, ingress = undefined) =>
  serviceOf(
    {
      metadata: { namespace: "shop", name, uid: name, creationTimestamp: "2026-01-02T00:00:00Z", ...metadata },
      spec: {
        type: "LoadBalancer",
        loadBalancerClass: "keelson/e",
        ports: [{ protocol: "TCP", port: 80, nodePort: 30080 }],
        ...spec,
      },
      status: { loadBalancer: { ingress } },
    },
    "keelson/e",
  );

const slice = (endpoints, ports = [{ name: "", port: 8080 }]) =>
  sliceOf({
    metadata: { namespace: "shop", labels: { "kubernetes.io/service-name": "web" } },
    addressType: "IPv4",
    ports,
    endpoints: endpoints.map(([address, more]) => ({ addresses: [address], zone: HERE, ...more })),
  });

const node = (name, address, zone, { ready = "True", spec, labels } = {}) =>
  nodeOf({
    metadata: { name, labels: { "topology.kubernetes.io/zone": zone, ...labels } },
    spec,
    status: { addresses: [{ type: "InternalIP", address }], conditions: [{ type: "Ready", status: ready }] },
  });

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
