// An edge, and the Kubernetes objects that its agent reads.
import { nodeOf, serviceOf, sliceOf } from "../../src/agent/watch/objects.js";

export const HERE = "eu-west-3-cmn-wlz-1a";

export const EDGE = {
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

export const service = (name, spec = {}, metadata = {}, ingress = undefined) =>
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

export const slice = (endpoints, ports = [{ name: "", port: 8080 }]) =>
  sliceOf({
    metadata: { namespace: "shop", labels: { "kubernetes.io/service-name": "web" } },
    addressType: "IPv4",
    ports,
    endpoints: endpoints.map(([address, more]) => ({ addresses: [address], zone: HERE, ...more })),
  });

export const node = (name, address, zone, { ready = "True", spec, labels } = {}) =>
  nodeOf({
    metadata: { name, labels: { "topology.kubernetes.io/zone": zone, ...labels } },
    spec,
    status: { addresses: [{ type: "InternalIP", address }], conditions: [{ type: "Ready", status: ready }] },
  });
