import { expect, test } from "vitest";
import { compile } from "../../../../src/checks/compile.js";
import { deployment, diagnosticsWith } from "../../../support/contents.js";
import { COMPANY, COMPANY_FILES, EXAMPLE, edited, projectOf, TALOS } from "../../../support/project.js";
import { chart, expectMistake } from "../../../support/scheduling.js";

test("a {min, max} pool needs an autoscaler in a chart, a manifest or the cluster", async () => {
  const changes = { "pools.general.count": { min: 2, max: 6 } };
  const scaler = deployment({ container: { image: "registry.k8s.io/autoscaling/cluster-autoscaler:v1.34.0" } });
  for (const right of [
    { changes: { ...changes, ...chart({}, "cluster-autoscaler") } },
    { changes: { ...changes, autoscaler: true } },
    { changes, objects: [scaler] },
    { changes, live: [scaler] },
  ])
    await expectMistake(EXAMPLE, "pool/no-autoscaler", /pools.general.count .* never grows to 6/, { changes }, right);
});

const STARTUP = "node.cilium.io/agent-not-ready";

test.for([
  ["kubeadm", "NoSchedule", EXAMPLE, "general"],
  ["EKS", "NoExecute", COMPANY, "general"],
  ["Talos", "NoExecute", TALOS, "workers"],
])("Cilium's start-up taint keeps no pod away on %s with %s", async ([, effect, example, pool]) => {
  const changes = { [`pools.${pool}.taints`]: [`${STARTUP}=true:${effect}`] };
  const objects = [deployment()];
  expect(await diagnosticsWith(example, { changes, objects })).toEqual(await diagnosticsWith(example, { objects }));
});

test("the start-up taint is the one that Cilium's operator removes", async () => {
  const refuses = async (key, values) => {
    const changes = { "pools.general.taints": [`${key}:NoExecute`], "cilium.values": values };
    return (await diagnosticsWith(COMPANY, { changes })).some(({ rule }) => rule === "eks/regional-pool");
  };
  const agentNotReadyTaintKey = "startup-taint.cluster-autoscaler.kubernetes.io/cilium";
  const changes = {
    "pools.general.taints": [`${agentNotReadyTaintKey}:NoExecute`],
    "cilium.values": { agentNotReadyTaintKey },
  };
  expect(await diagnosticsWith(COMPANY, { changes })).toEqual(await diagnosticsWith(COMPANY));
  expect(await refuses(STARTUP, { agentNotReadyTaintKey })).toBe(true);
  expect(await refuses(STARTUP, { operator: { removeNodeTaints: false } })).toBe(true);
});

test.for([
  [1, "where it had one before", EXAMPLE],
  [2, "where every node has the start-up taint", COMPANY],
])("Cilium has %i operators %s", async ([replicas, , example]) => {
  const text = edited({ "pools.general.taints": [`${STARTUP}:NoExecute`] }, example);
  const { cluster } = compile(await projectOf(text, COMPANY_FILES));
  expect(cluster.releases.find(({ name }) => name === "cilium").values.operator.replicas).toBe(replicas);
});
