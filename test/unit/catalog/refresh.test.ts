import { createServer } from "node:http";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import { refresh } from "../../../scripts/refresh-catalog/refresh.js";
import { Upstream } from "../../../scripts/refresh-catalog/upstream.js";
import { sha256 } from "../../../src/tools/digest.js";
import { listen, withVariables } from "../tools/servers.js";

const range = (oldest, newest) => ({ oldest, newest });

const CURRENT = {
  kubernetes: { "1.34": { patch: 9, ends: "2026-10-27" }, "1.35": { patch: 2 } },
  eks: { "1.34": { ends: "2026-12-02", extendedEnds: "2027-12-02" } },
  cloudController: { "1.34": { patch: 3 } },
  autoscaler: { "1.34": { patch: 5 } },
  crio: { "1.34": { patch: 3 } },
  talos: { "1.12": { patch: 6, kubernetes: range(30, 35) } },
  cilium: { "1.20": { chart: "1.20.0", kubernetes: range(33, 36) } },
  linkerd: { "2.20": { chart: "2026.6.3", kubernetes: range(31, 35) } },
  opentofu: { "1.11": {} },
  charts: {
    "aws-cloud-controller-manager": "0.0.11",
    "aws-ebs-csi-driver": "2.9.0",
    "aws-node-termination-handler": "0.27.6",
  },
  ciliumDigests: { "1.20.0": sha256("1.20.0") },
};

const product = (...cycles) =>
  `---\n${stringify({ releases: cycles.map(([releaseCycle, latest, eol, eoes]) => ({ releaseCycle, latest, eol, eoes })) })}---\nProse.\n`;
const index = (name, ...versions) =>
  stringify({ entries: { [name]: versions.map((version) => ({ version, digest: sha256(version) })) } });
const changelog = (releases) =>
  Object.entries(releases)
    .map(([version, day]) => `## [Talos ${version}](link) (${day})\n\nNotes.\n`)
    .join("\n");
const compatibility = (oldest, newest) =>
  `var MinimumKubernetesVersion = semver.MustParse("1.${oldest}.0")\nvar MaximumKubernetesVersion = semver.MustParse("1.${newest}.99")`;

/** The optional add-ons' charts, by the end of their repository's URL. */
const ADDON_INDEXES = {
  "eks-charts": "aws-load-balancer-controller",
  "charts.jetstack.io": "cert-manager",
  autoscaler: "cluster-autoscaler",
  "external-dns": "external-dns",
  "kubelet-csr-approver": "kubelet-csr-approver",
  "metrics-server": "metrics-server",
  "k8s-device-plugin": "nvidia-device-plugin",
};

/** By the end of each URL. */
const FILES = {
  "products/kubernetes.md": product(
    ["1.40", "1.40.1", false],
    ["1.35", "1.35.10", "2027-02-28"],
    ["1.34", "1.34.2", "2026-10-27"],
    ["1.9", "1.9.11", true],
  ),
  "products/amazon-eks.md": product(["1.35", "1.35-eks-1", "2027-03-27", "2028-03-27"]),
  "products/opentofu.md": product(["1.12", "1.12.0", false], ["1.11", "1.11.5", "2026-08-19"]),
  "products/cilium.md": product(["1.20", "1.20.10", "2028-01-01"]),
  "k8s-staging-provider-aws/images.yaml": stringify([
    { name: "other", dmap: { a: ["v1.50.0"] } },
    { name: "cloud-controller-manager", dmap: { a: ["v1.36.1"], b: ["v1.37.0-rc.0"], c: ["v1.34.10", "v1.34.4"] } },
  ]),
  "k8s-staging-autoscaling/images.yaml": stringify([
    { name: "cluster-autoscaler", dmap: { a: ["v1.30.7", "v1.34.2"], b: ["v1.35.1"] } },
    { name: "cluster-autoscaler-arm64", dmap: { a: ["v1.36.0"] } },
  ]),
  ...Object.fromEntries(["1.34.4", "1.34.5", "1.35.0"].map((one) => [`v${one}.tar.gz.sha256sum`, sha256(one)])),
  "release-1.12/CHANGELOG.md": changelog({ "1.12.11": "2026-08-05", "1.12.0": "2025-12-22" }),
  "release-1.13/CHANGELOG.md": changelog({ "1.13.0": "2026-04-27", "1.12.0": "2025-12-22" }),
  "release-1.14/CHANGELOG.md": changelog({ "1.14.0-rc.1": "2026-08-14" }),
  "talos112/talos112.go": compatibility(30, 35),
  "talos113/talos113.go": compatibility(31, 36),
  "helm.cilium.io/index.yaml": index("cilium", "1.20.0", "1.20.10", "1.20.9", "1.60.0", "1.61.0-pre.0", "1.17.0"),
  "cilium-1.20.10.tgz": "1.20.10",
  "cilium-1.60.0.tgz": "1.60.0",
  "v1.20.10/Documentation/network/kubernetes/requirements.rst": "* 1.33\n* 1.37\n",
  "v1.60.0/Documentation/network/kubernetes/requirements.rst": "* 1.38\n* 1.39\n* 1.40\n",
  "data/versions.yaml": stringify([
    { version: "2.60", edge: "edge-30.1.2" },
    { version: "2.20", edge: "edge-26.7.1" },
  ]),
  "k8s-versions.md": "| `2.20` | `1.31` | `1.36` |\n| `2.60` | `1.38` | `1.40` |\n",
  "gateway-api.md": "kubectl apply -f gateway-api/releases/download/v9.0.0/standard-install.yaml",
  "cloud-provider-aws/index.yaml": index("aws-cloud-controller-manager", "0.0.9"),
  "aws-ebs-csi-driver/index.yaml": index("aws-ebs-csi-driver", "2.9.0", "2.10.0"),
  ...Object.fromEntries(Object.entries(ADDON_INDEXES).map(([at, name]) => [`${at}/index.yaml`, index(name, "5.0.0")])),
  "releases/latest": '{"tag_name": "v1.30.0"}',
  "v1.30.0/config/helm/aws-node-termination-handler/Chart.yaml": "version: 0.30.0",
};

async function refreshWith(changes = {}) {
  withVariables({});
  const files = Object.entries({ ...FILES, ...changes });
  const server = createServer(({ url }, response) => {
    const [, content = 404] = files.find(([end]) => url.endsWith(end)) ?? [];
    if (typeof content === "number") response.writeHead(content).end();
    else response.end(content);
  });
  return refresh(CURRENT, new Upstream(`http://127.0.0.1:${(await listen(server)).port}`));
}

test("a refresh adds stable releases and their dates, and moves nothing back", async () => {
  const { releases, notes } = await refreshWith();
  expect(releases).toEqual({
    kubernetes: { ...CURRENT.kubernetes, "1.35": { patch: 10, ends: "2027-02-28" }, "1.40": { patch: 1 } },
    eks: { ...CURRENT.eks, "1.35": { ends: "2027-03-27", extendedEnds: "2028-03-27" } },
    cloudController: { "1.34": { patch: 10 }, "1.36": { patch: 1 } },
    autoscaler: { "1.34": { patch: 5 }, "1.35": { patch: 1 } },
    crio: { "1.34": { patch: 5 }, "1.35": { patch: 0 } },
    talos: {
      "1.12": { patch: 11, kubernetes: range(30, 35), ends: "2026-04-27" },
      "1.13": { patch: 0, kubernetes: range(31, 36) },
    },
    cilium: {
      "1.20": { chart: "1.20.10", kubernetes: range(33, 37), ends: "2028-01-01" },
      "1.60": { chart: "1.60.0", kubernetes: range(38, 40) },
    },
    linkerd: {
      "2.20": { chart: "2026.6.3", kubernetes: range(31, 36) },
      "2.60": { chart: "2030.1.2", kubernetes: range(38, 40) },
    },
    opentofu: { "1.11": { ends: "2026-08-19" }, "1.12": {} },
    charts: {
      ...CURRENT.charts,
      ...Object.fromEntries(Object.values(ADDON_INDEXES).map((name) => [name, "5.0.0"])),
      "aws-ebs-csi-driver": "2.10.0",
      "aws-node-termination-handler": "0.30.0",
    },
    ciliumDigests: Object.fromEntries(["1.20.0", "1.20.10", "1.60.0"].map((version) => [version, sha256(version)])),
  });
  expect(Object.keys(releases.kubernetes)).toEqual(["1.34", "1.35", "1.40"]);
  expect(notes.join("\n")).toMatch(/Cilium 1\.60 is untested.*\nLinkerd 2\.60 is untested.*\n.*Gateway API 9\.0\.0/);
});

test.for([
  ["an archive that differs from the index", { "cilium-1.60.0.tgz": "other" }, /cilium-1\.60\.0\.tgz: .*digest/],
  [
    "a digest that has changed",
    { "helm.cilium.io/index.yaml": "entries: { cilium: [{ version: 1.20.0, digest: a }] }" },
    /another digest for Cilium 1\.20\.0/,
  ],
  ["a file that has moved", { "release-1.12/CHANGELOG.md": 404 }, /CHANGELOG\.md does not exist/],
  ["a server's failure", { "release-1.13/CHANGELOG.md": 503 }, /CHANGELOG\.md: status 503/],
  ["a page with a new layout", { "k8s-versions.md": "Moved." }, /k8s-versions\.md: the file has no table/],
  [
    "a date that is not a day",
    { "products/opentofu.md": product(["1.11", "1.11.5", "soon"]) },
    /opentofu\.md: .*layout/,
  ],
])("a refresh stops at %s", async ([, changes, message]) => {
  await expect(refreshWith(changes)).rejects.toThrow(message);
});
