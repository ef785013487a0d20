import { expect, test } from "vitest";
import { RELEASES } from "../../../src/catalog/releases.js";
import { named } from "../../../src/cluster/addons/release.js";
import { pinsOf, resolve } from "../../../src/cluster/resolve.js";
import { Workloads } from "../../../src/kubernetes/workloads.js";
import { madeWith } from "../../../src/render/boot/made-with.js";
import { deployment, diagnosticsWith, yamlOf } from "../../support/contents.js";
import { COMPANY, COMPANY_FILES, EXAMPLE, edited, projectOf } from "../../support/project.js";
import { chart, workload } from "../../support/scheduling.js";

const TEMPLATE = "k8s.io/cluster-autoscaler/node-template/";
const IMAGE = "ami-0123456789abcdef0";
const range = (instanceTypes, more = {}) => ({ instanceTypes, count: { min: 0, max: 3 }, ...more });
const SCALED = { autoscaler: true, "pools.extra": range(["m5.large"]) };
const GPU = { "pools.gpu": { instanceTypes: ["g5.xlarge"] } };

async function clusterOf(example, changes, { lock, refresh, files } = {}) {
  const { content, attachments } = await projectOf(edited(changes, example), { ...COMPANY_FILES, ...files });
  return resolve(content.spec, attachments, lock, refresh);
}

const autoscalerOf = ({ releases }) => named(releases, "cluster-autoscaler");
const pluginOf = ({ releases }) => releases.find(({ name, own }) => own && name === "nvidia-device-plugin");
const rulesOf = async (example, changes, objects) =>
  (await diagnosticsWith(example, { changes, objects })).map(({ rule, message }) => `${rule}: ${message}`);

test("the autoscaler's image follows the minor, and stays pinned until an update or an upgrade", async () => {
  const tagOf = async (version, options) =>
    autoscalerOf(await clusterOf(EXAMPLE, { ...SCALED, "kubernetes.version": version }, options)).values.image.tag;
  const newest = (series) => `v${series}.${RELEASES.autoscaler[series].patch}`;
  const pins = pinsOf(await clusterOf(EXAMPLE, { ...SCALED, "kubernetes.version": "1.34" }), 1);
  expect(pins.autoscaler).toBe(newest("1.34"));
  const lock = { ...pins, autoscaler: "v1.34.0" };
  expect(await tagOf("1.34", { lock })).toBe("v1.34.0");
  expect(await tagOf("1.34", { lock, refresh: true })).toBe(newest("1.34"));
  expect(await tagOf("1.35", { lock })).toBe(newest("1.35"));
  expect(await tagOf("1.99")).toBe(newest(Object.keys(RELEASES.autoscaler).at(-1)));
});

test("the user's image is not pinned, and the role follows the user's ServiceAccount", async () => {
  const values = { image: { tag: "mine" }, rbac: { serviceAccount: { name: "scaler" } } };
  const cluster = await clusterOf(EXAMPLE, { ...SCALED, autoscaler: { values } });
  expect(pinsOf(cluster, 1).autoscaler).toMatch(/^v1\./);
  expect(autoscalerOf(cluster).role.serviceAccount).toBe("scaler");
});

test("the autoscaler is installed before the add-ons whose pods may wait for a node", async () => {
  const { releases } = await clusterOf(EXAMPLE, {
    autoscaler: true,
    pools: { general: range(["m5.large"]) },
    metrics: true,
    loadBalancers: true,
    certificates: { selfSigned: true },
    dns: { zoneId: "Z0123456789ABC", domain: "shop.eu" },
  });
  const names = releases.map(({ name }) => name);
  expect(names.slice(names.indexOf("cluster-autoscaler"))).toEqual(
    expect.arrayContaining(["metrics-server", "aws-load-balancer-controller", "cert-manager", "external-dns"]),
  );
});

test("the autoscaler runs where it cannot remove every node", async () => {
  expect(autoscalerOf(await clusterOf(EXAMPLE, SCALED)).values.nodeSelector).toEqual({
    "node-role.kubernetes.io/control-plane": "",
  });
  const { affinity } = autoscalerOf(await clusterOf(COMPANY, SCALED)).values;
  const [{ matchExpressions }] = affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms;
  expect(matchExpressions).toEqual([
    { key: "keelson/pool", operator: "NotIn", values: expect.arrayContaining(["extra"]) },
  ]);
  expect(matchExpressions[0].values).not.toContain("general");
});

test.for([
  [range(["m5.large"], { disk: { size: "100Gi" } }), { "resources/ephemeral-storage": "89Gi" }],
  [range(["g5.12xlarge"]), { "resources/nvidia.com/gpu": "4" }],
  [range(["g6f.large"]), { "resources/nvidia.com/gpu": "1" }],
  [range(["g4ad.xlarge"]), { "resources/nvidia.com/gpu": "0", "resources/amd.com/gpu": "1" }],
  [range(["g99.xlarge"]), {}],
  [range(["t3.xlarge"], { zones: ["eu-north-1-cph-1a"] }), { "label/topology.kubernetes.io/region": "eu-north-1" }],
])("only the key adds tags that describe a node of %j, and they replace no node", async ([pool, tags]) => {
  const [without, withKey] = await Promise.all(
    [false, true].map((autoscaler) => clusterOf(EXAMPLE, { autoscaler, "pools.extra": pool })),
  );
  const [before, after] = [without, withKey].map(({ pools }) => named(pools, "extra"));
  const added = Object.entries(after.autoscalerTags).filter(([key]) => !(key in before.autoscalerTags));
  expect(Object.fromEntries(added.map(([key, value]) => [key.replace(TEMPLATE, ""), value]))).toEqual({
    "resources/ephemeral-storage": "26Gi",
    ...tags,
  });
  expect(madeWith(withKey, after)).toBe(madeWith(without, before));
});

test("a GPU node gets the label for which the autoscaler waits only with both the key and the plugin", async () => {
  const labelOf = async (changes) =>
    named((await clusterOf(COMPANY, { "pools.gpu": range(["g5.xlarge"]), ...changes })).pools, "gpu").labels[
      "k8s.amazonaws.com/accelerator"
    ];
  expect(await labelOf({ autoscaler: true })).toBe("nvidia");
  expect(await labelOf({ autoscaler: false })).toBeUndefined();
  expect(await labelOf({ autoscaler: true, devicePlugin: false })).toBeUndefined();
});

test("an add-on needs a node without taints, which only the key's autoscaler can add in time", async () => {
  const lacking = async (changes, pool) => {
    const pools = { general: range(["m5.large"], pool) };
    const found = await rulesOf(EXAMPLE, {
      loadBalancers: true,
      certificates: { selfSigned: true },
      pools,
      ...changes,
    });
    return found.flatMap((one) => /^addon\/no-node: (\S+)/.exec(one)?.[1] ?? []).sort();
  };
  const both = ["aws-load-balancer-controller", "cert-manager"];
  expect(await lacking({})).toEqual(both);
  expect(await lacking({ autoscaler: true })).toEqual([]);
  expect(await lacking({ autoscaler: true }, { taints: ["team=a:NoSchedule"] })).toEqual(both);
  expect(await lacking({}, { count: 1 })).toEqual([]);
});

test("a pool over several zones is a risk for a pod with a volume, unless each zone keeps or can get a node", async () => {
  const volumes = [{ name: "data", persistentVolumeClaim: { claimName: "data" } }];
  const objects = [deployment({ pod: { volumes, nodeSelector: { tier: "db" } } })];
  const warns = async (pool) => {
    const changes = {
      autoscaler: true,
      storage: true,
      "pools.extra": range(["m5.large"], { labels: { tier: "db" }, ...pool }),
    };
    return (await rulesOf(COMPANY, changes, objects)).some((one) => one.startsWith("autoscaler/zonal-volumes"));
  };
  const { zones } = named((await clusterOf(COMPANY, SCALED)).pools, "extra");
  expect(await warns({})).toBe(true);
  expect(await warns({ zones: zones.slice(0, 1) })).toBe(false);
  expect(await warns({ count: { min: zones.length, max: 9 } })).toBe(false);
});

const USERS_PLUGIN = workload("DaemonSet", { container: { image: "nvcr.io/nvidia/k8s-device-plugin:v0.17.0" } });
const STEP = { "pools.gpu.postBoot": [{ run: "apt-get install -y nvidia-driver-580-server" }] };

test.for([
  ["EKS's image", COMPANY, {}, true],
  ["`devicePlugin: false`", COMPANY, { devicePlugin: false }, false],
  ["the user's chart", COMPANY, chart({}, "nvidia-device-plugin"), false],
  ["the GPU operator", COMPANY, chart({}, "gpu-operator"), false],
  ["the user's manifest", COMPANY, { "manifests.gpus": { path: "gpus.yaml" } }, false],
  ["the user's image", COMPANY, { "pools.gpu.image": IMAGE }, false, /cannot tell/],
  ["the user's image and the key", COMPANY, { "pools.gpu.image": IMAGE, devicePlugin: true }, true],
  ["Ubuntu", EXAMPLE, {}, false, /has no NVIDIA driver/],
  ["Ubuntu and the key", EXAMPLE, { devicePlugin: true }, false, /has no NVIDIA driver/],
  ["Ubuntu and only a plugin", EXAMPLE, chart({}, "nvidia-device-plugin"), false, /has no NVIDIA driver/],
  ["Ubuntu and the GPU operator", EXAMPLE, chart({}, "gpu-operator"), false],
  ["a step that installs the driver", EXAMPLE, STEP, false, /cannot tell/],
  ["that step and the key", EXAMPLE, { ...STEP, devicePlugin: true }, true],
  ["AMD's GPUs", COMPANY, { "pools.gpu.instanceTypes": ["g4ad.xlarge"] }, false, /AMD GPUs/],
  ["Inferentia", COMPANY, { "pools.gpu.instanceTypes": ["inf2.xlarge"] }, false, /Inferentia/],
  ["the key and no GPU", COMPANY, { "pools.gpu": undefined, devicePlugin: true }, false, /No pool has NVIDIA GPUs/],
])("a GPU pool with %s gets the plugin or a word", async ([, example, more, installs, word]) => {
  const changes = { "pools.gpu": { ...GPU["pools.gpu"] }, ...more };
  const files = { "gpus.yaml": yamlOf([USERS_PLUGIN]) };
  expect(pluginOf(await clusterOf(example, changes, { files })) !== undefined).toBe(installs);
  const found = (await diagnosticsWith(example, { changes, files })).filter(({ rule }) => rule === "pool/accelerator");
  expect(found.map(({ message }) => message)).toEqual(word ? [expect.stringMatching(word)] : []);
});

test("a cluster keeps the plugin if it has it, and gets none unasked if its GPU pools have run without", async () => {
  const lockOf = async (changes) => {
    const cluster = await clusterOf(COMPANY, changes);
    const images = Object.fromEntries(cluster.pools.map(({ image }) => [image.stock.key, IMAGE]));
    return { ...pinsOf(cluster, 1), images };
  };
  const installs = async (before, after) => !!pluginOf(await clusterOf(COMPANY, after, { lock: await lockOf(before) }));
  const released = { ...GPU, devicePlugin: false };
  expect(await installs(released, GPU)).toBe(false);
  expect(await installs(released, { ...GPU, devicePlugin: true })).toBe(true);
  expect(await installs(GPU, GPU)).toBe(true);
  expect(await installs({}, GPU)).toBe(true);
});

test.for([
  [{}, false],
  [{ devicePlugin: true }, true],
])("without a lock file, `status` misses the plugin only if the state's pins %j have it", async ([pins, misses]) => {
  const cluster = await clusterOf(COMPANY, GPU);
  const desired = { ...cluster, manifests: [], releases: [pluginOf(cluster)] };
  const { detail } = await new Workloads().judge({ desired, pins }, { list: async () => [] }, []);
  expect(detail.includes("nvidia-device-plugin is not installed")).toBe(misses);
});

test("a second autoscaler or plugin is reported, and Keelson's own plugin serves only its pools", async () => {
  const second = {
    "charts.mine": { repository: "https://charts.example", chart: "cluster-autoscaler", version: "1.0.0" },
  };
  expect(await rulesOf(COMPANY, { ...SCALED, ...second })).toContainEqual(
    expect.stringMatching(/^addon\/second-owner/),
  );
  expect(await rulesOf(COMPANY, { ...GPU, devicePlugin: true }, [USERS_PLUGIN])).toContainEqual(
    expect.stringMatching(/^addon\/second-owner/),
  );
  const changes = { ...GPU, "pools.own": { instanceTypes: ["g5.xlarge"], image: IMAGE } };
  const isUnserved = async (pool) => {
    const container = { resources: { limits: { "nvidia.com/gpu": 1 } } };
    const found = await rulesOf(COMPANY, changes, [
      deployment({ container, pod: { nodeSelector: { "keelson/pool": pool } } }),
    ]);
    return found.some((one) => one.startsWith("scheduling/device-plugin"));
  };
  expect([await isUnserved("gpu"), await isUnserved("own")]).toEqual([false, true]);
});
