import { expect, test } from "vitest";
import { metricsFaults } from "../../../src/kubernetes/metrics.js";

const NODE = { metadata: { name: "i-0a" }, status: { conditions: [{ type: "Ready", status: "True" }] } };

const pending = (minutes, node = "i-0a") => ({
  metadata: { creationTimestamp: new Date(Date.now() - minutes * 60_000).toISOString() },
  spec: { username: `system:node:${node}` },
});
const issued = (minutes) => ({ ...pending(minutes), status: { certificate: "LS0t" } });

const faultsOf = (requests) => metricsFaults({ nodes: async () => [NODE], list: async () => requests });

test.for([
  ["a new node's request", [pending(1)], false],
  ["a request that waits", [pending(8)], true],
  ["a request that the kubelet has just repeated", [pending(16), pending(1)], true],
  ["a renewal that waits", [issued(50), pending(8)], true],
  ["a request that a later, issued one replaced", [pending(9), issued(8)], false],
  ["the same, after the issued request has been deleted", [pending(90)], false],
  ["a terminated node's request", [pending(8, "i-0b")], false],
])("status and %s", async ([, requests, isFault]) => {
  expect(await faultsOf(requests)).toEqual(isFault ? [expect.stringContaining("not been issued on i-0a")] : []);
});
