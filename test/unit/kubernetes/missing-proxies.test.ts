import { expect, test } from "vitest";
import { Workloads } from "../../../src/kubernetes/workloads.js";

const inject = (setting) => ({ annotations: { "linkerd.io/inject": setting } });
const NAMESPACES = [
  { metadata: { name: "shop", ...inject("enabled") } },
  { metadata: { name: "plain" } },
  { metadata: { name: "kube-system", ...inject("enabled") } },
  {
    metadata: { name: "exempt", ...inject("enabled"), labels: { "config.linkerd.io/admission-webhooks": "disabled" } },
  },
];
const pod = (namespace, name, { metadata, ...rest } = {}) => ({ metadata: { namespace, name, ...metadata }, ...rest });
const PODS = [
  pod("shop", "bare"),
  pod("plain", "asks", { metadata: inject("ingress") }),
  pod("shop", "sidecar", { spec: { containers: [{ name: "linkerd-proxy" }] } }),
  pod("shop", "native-sidecar", { spec: { initContainers: [{ name: "linkerd-proxy" }] } }),
  pod("shop", "opted-out", { metadata: inject("disabled") }),
  pod("shop", "on-the-host", { spec: { hostNetwork: true } }),
  pod("shop", "finished", { status: { phase: "Succeeded" } }),
  ...["plain", "kube-system", "exempt"].map((namespace) => pod(namespace, "other")),
];

test("the `charts` layer of `status` names the pods that Linkerd should have injected, and no others", async () => {
  const api = { list: async (path) => ({ "/api/v1/namespaces": NAMESPACES, "/api/v1/pods": PODS })[path] ?? [] };
  const detailWith = async (releases) =>
    (await new Workloads().judge({ desired: { releases, manifests: [], pools: [] } }, api, [])).detail;
  expect(await detailWith([{ name: "linkerd-control-plane" }])).toContain(
    "missing from 2 pods: shop/bare, plain/asks.",
  );
  expect(await detailWith([])).not.toContain("proxy");
});
