import { test } from "vitest";
import { deployment } from "../../../support/contents.js";
import { COMPANY, EXAMPLE, TALOS } from "../../../support/project.js";
import { app, chart, expectMistake, workload } from "../../../support/scheduling.js";

const RULE = "scheduling/too-large";
const asking = (requests) => ({ resources: { requests } });
const container = (name, cpu, more) => ({ name, image: "registry.example/app:1", ...asking({ cpu }), ...more });

test.for([
  ["kubeadm", EXAMPLE, "cpu", "2", "1900m", "1900m"],
  ["EKS", COMPANY, "cpu", "1831m", "1830m", "1830m"],
  ["Talos", TALOS, "cpu", 3.9, 3.85, "3850m"],
  ["kubeadm", EXAMPLE, "memory", "8Gi", "7Gi", "7964Mi"],
  ["EKS", COMPANY, "memory", "7.5Gi", "6Gi", "7390Mi"],
  ["Talos", TALOS, "memory", "4G", "3Gi", "3548Mi"],
  ["kubeadm", EXAMPLE, "ephemeral-storage", "28Gi", "20Gi", "27Gi"],
])("%s keeps some of a node's resources (%#)", ([, example, resource, wrong, right, most]) => {
  const requesting = (amount) => app({ container: asking({ [resource]: amount }) });
  return expectMistake(example, RULE, `has at most ${most} for it`, requesting(wrong), requesting(right));
});

test.for([
  [
    "a limit without a request",
    { container: { resources: { limits: { cpu: 6 } } } },
    { container: { resources: { limits: { cpu: 6 }, requests: { cpu: 1 } } } },
    /limits.cpu .* requests 6/,
  ],
  [
    "two containers",
    { pod: { containers: [container("a", 2), container("b", 2)] } },
    { pod: { containers: [container("a", 2)], initContainers: [container("b", 2)] } },
    /requests 4 of cpu/,
  ],
  [
    "an init container",
    { pod: { initContainers: [container("a", 5)] } },
    { pod: { initContainers: [container("a", 3), container("b", 3)] } },
    /initContainers\[0\]/,
  ],
  [
    "a sidecar before an init container",
    { pod: { initContainers: [container("a", 2, { restartPolicy: "Always" }), container("b", 3)] } },
    { pod: { initContainers: [container("b", 3), container("a", 2, { restartPolicy: "Always" })] } },
    /requests 5 of cpu/,
  ],
  [
    "the pod's own request",
    { pod: asking({ cpu: 5 }) },
    { pod: { resources: { limits: { cpu: 5 } } }, container: asking({ cpu: 1 }) },
    /template.spec.resources.requests.cpu/,
  ],
])("the request counts %s", ([, wrong, right, text]) => expectMistake(TALOS, RULE, text, app(wrong), app(right)));

test("a pool's own reservation counts", () => {
  const reserving = (cpu) =>
    app({ container: asking({ cpu: 1 }) }, { changes: { "pools.general.kubelet": { systemReserved: { cpu } } } });
  return expectMistake(EXAMPLE, RULE, /at most 900m/, reserving("1"), reserving("500m"));
});

test("a larger pool helps only a pod that tolerates it, and a DaemonSet must fit on every node", async () => {
  const large = { container: asking({ cpu: 3 }), pod: { tolerations: [{ key: "batch", operator: "Exists" }] } };
  await expectMistake(EXAMPLE, RULE, /tolerations for the pool batch/, app({ ...large, pod: {} }), app(large));
  await expectMistake(
    EXAMPLE,
    RULE,
    /a node of the pool general/,
    { objects: [workload("DaemonSet", large)] },
    app(large),
  );
});

test("a LimitRange gives its default request to a container without one", () => {
  const range = {
    apiVersion: "v1",
    kind: "LimitRange",
    metadata: { name: "sizes" },
    spec: { limits: [{ type: "Container", default: { cpu: "8" } }] },
  };
  return expectMistake(
    TALOS,
    RULE,
    /requests 8 of cpu/,
    { objects: [range, deployment()] },
    { objects: [range, deployment({ container: asking({ cpu: 1 }) })] },
  );
});

test("GPUs need a pool that has enough of them, and a device plugin", async () => {
  const pool = { "pools.gpu": { instanceTypes: ["g4dn.xlarge"] } };
  const both = { ...pool, ...chart({}, "nvidia-device-plugin") };
  const gpus = (count, changes) =>
    app({ container: { resources: { limits: { "nvidia.com/gpu": count } } } }, { changes });
  await expectMistake(COMPANY, RULE, /has none.* g4dn/, gpus(1), gpus(1, both));
  await expectMistake(COMPANY, RULE, /at most 1 /, gpus(2, both), gpus(0));
  await expectMistake(
    COMPANY,
    "scheduling/device-plugin",
    /devicePlugin: true/,
    gpus(1, { ...pool, devicePlugin: false }),
    gpus(1, pool),
  );
});

test("another extended resource needs a plugin", () => {
  const user = deployment({ container: { resources: { limits: { "example.com/tun": 1 } } } });
  const volumes = [{ name: "sockets", hostPath: { path: "/var/lib/kubelet/device-plugins" } }];
  const right = { objects: [user, workload("DaemonSet", { name: "tun", pod: { volumes } })] };
  return expectMistake(EXAMPLE, "scheduling/device-plugin", /example.com\/tun/, { objects: [user] }, right);
});

test("huge pages must be reserved on the node", () => {
  const options = { container: { resources: { limits: { memory: "1Gi", "hugepages-2Mi": "512Mi" } } } };
  const changes = { "talos.patches": [{ inline: { machine: { sysctls: { "vm.nr_hugepages": "1024" } } } }] };
  return expectMistake(TALOS, RULE, /vm.nr_hugepages/, app(options), app(options, { changes }));
});

test.for([
  ["cilium.values.resources.requests.memory", (memory) => ({ "cilium.values": asking({ memory }) })],
  [
    "linkerd.values.destinationResources",
    (request) => ({ "linkerd.values": { destinationResources: { memory: { request } } } }),
  ],
  [
    "linkerd.heartbeat.resources.requests.memory",
    (memory) => ({ "linkerd.heartbeat.resources": { requests: { memory }, limits: { memory } } }),
  ],
  ["charts.shop.values.server.resources.requests.memory", (memory) => chart({ server: asking({ memory }) })],
])("%s must fit a node", ([path, changesOf]) =>
  expectMistake(TALOS, RULE, path, { changes: changesOf("16Gi") }, { changes: changesOf("1Gi") }),
);

test("Linkerd's proxy adds its request to a meshed pod", async () => {
  const options = { namespace: "shop", container: asking({ cpu: "3800m" }) };
  const changes = { "linkerd.values": { proxy: { resources: { cpu: { request: "100m" } } } } };
  await expectMistake(
    TALOS,
    RULE,
    /requests 3900m/,
    app(options, { changes }),
    app({ ...options, namespace: "other" }, { changes }),
  );
  const annotations = { "config.linkerd.io/proxy-cpu-request": "1" };
  await expectMistake(TALOS, RULE, /requests 4800m/, app({ ...options, annotations }), app(options));
});
