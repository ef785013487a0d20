/** Merges upstream's releases into the catalog. No entry is removed, and no version goes back. */
import semver from "semver";
import {
  CERT_MANAGER,
  CILIUM,
  CLOUD_CONTROLLER,
  CLUSTER_AUTOSCALER,
  EBS_DRIVER,
  EXTERNAL_DNS,
  GATEWAY_API,
  KUBELET_CSR_APPROVER,
  LINKERD,
  LINKERD_VERSIONS,
  LOAD_BALANCER_CONTROLLER,
  METRICS_SERVER,
  NVIDIA_DEVICE_PLUGIN,
} from "../../src/catalog/charts.js";
import { checksumUrl, crioBundle } from "../../src/catalog/node-downloads.js";
import { type ByMinor, minorOf, type Releases } from "../../src/catalog/releases.js";
import { sha256 } from "../../src/tools/digest.js";
import { parseLinkerdVersions } from "../../src/tools/linkerd-versions.js";
import * as parsers from "./parsers.js";
import type { Upstream } from "./upstream.js";

const GITHUB = "https://raw.githubusercontent.com";
const LINKERD_DOCS = `${GITHUB}/linkerd/website/main/linkerd.io/content/2-edge`;
const PROMOTED_IMAGES = `${GITHUB}/kubernetes/k8s.io/main/registry.k8s.io/images`;
const TERMINATION_HANDLER = "aws/aws-node-termination-handler";

const seriesOf = (version: string): string => `${semver.major(version)}.${semver.minor(version)}`;
const compareSeries = (a: string, b: string): number => semver.compare(`${a}.0`, `${b}.0`);
const newerOf = (found: string, known = found): string => (semver.gt(found, known) ? found : known);

/** The newest patch of a minor, among some versions and the patch that the catalog has. */
const newestPatch = (versions: Iterable<string>, series: string, known = 0): number =>
  Math.max(known, ...[...versions].filter((one) => seriesOf(one) === series).map((one) => semver.patch(one)));

/** Updates the entries of the minors in `found`, except those that are older than the table's first. */
async function merge<T>(
  table: ByMinor<T>,
  found: Iterable<string>,
  update: (series: string, known: T | undefined) => T | Promise<T>,
): Promise<ByMinor<T>> {
  const [oldest = "0.0"] = Object.keys(table);
  const merged = { ...table };
  for (const series of new Set(found))
    if (compareSeries(series, oldest) >= 0) merged[series] = await update(series, table[series]);
  return Object.fromEntries(Object.entries(merged).sort(([a], [b]) => compareSeries(a, b)));
}

async function cyclesOf(upstream: Upstream, product: string): Promise<Map<string, parsers.Cycle>> {
  const url = `${GITHUB}/endoflife-date/endoflife.date/master/products/${product}.md`;
  return new Map((await upstream.read(url, parsers.parseCycles)).map((cycle) => [cycle.releaseCycle, cycle]));
}

async function supportDates(current: Releases, upstream: Upstream) {
  const kubernetes = await cyclesOf(upstream, "kubernetes");
  const eks = await cyclesOf(upstream, "amazon-eks");
  const opentofu = await cyclesOf(upstream, "opentofu");
  const patches = [...kubernetes.values()].map(({ latest }) => latest).filter(parsers.isStable);
  return {
    kubernetes: await merge(current.kubernetes, patches.map(seriesOf), (series, known) => ({
      patch: newestPatch(patches, series, known?.patch),
      ends: kubernetes.get(series)?.eol ?? known?.ends,
    })),
    eks: await merge(current.eks, eks.keys(), (series, known) => ({
      ends: eks.get(series)?.eol ?? known?.ends,
      extendedEnds: eks.get(series)?.eoes ?? known?.extendedEnds,
    })),
    opentofu: await merge(current.opentofu, opentofu.keys(), (series, known) => ({
      ends: opentofu.get(series)?.eol ?? known?.ends,
    })),
  };
}

/** The newest patch of each minor for which a project has published an image in registry.k8s.io. */
async function promoted(table: Releases["cloudController"], upstream: Upstream, project: string, image: string) {
  const images = await upstream.read(`${PROMOTED_IMAGES}/k8s-staging-${project}/images.yaml`, (text) =>
    parsers.parsePromotedVersions(text, image),
  );
  return merge(table, images.map(seriesOf), (series, known) => ({ patch: newestPatch(images, series, known?.patch) }));
}

/** Follows each minor's patches, and then the later minors, for as long as their bundles exist. */
async function crio({ crio: table }: Releases, upstream: Upstream) {
  const exists = (minor: number, patch: number): Promise<boolean | undefined> =>
    upstream.readIfPresent(checksumUrl(crioBundle(minor, "amd64", patch)), () => true);
  const found = { ...table };
  for (let minor = minorOf(Object.keys(table)[0] ?? ""); table[`1.${minor}`] || (await exists(minor, 0)); minor++) {
    let patch = table[`1.${minor}`]?.patch ?? 0;
    while (await exists(minor, patch + 1)) patch++;
    found[`1.${minor}`] = { patch };
  }
  return found;
}

/** Each minor has a release branch. Community support for a minor ends when the next one is released. */
async function talos({ talos: table }: Releases, upstream: Upstream) {
  const branchOf = (minor: number): string => `${GITHUB}/siderolabs/talos/release-1.${minor}`;
  const released = new Map<string, string>();
  for (let minor = minorOf(Object.keys(table)[0] ?? ""); ; minor++) {
    const url = `${branchOf(minor)}/CHANGELOG.md`;
    const days = await upstream[table[`1.${minor}`] ? "read" : "readIfPresent"](url, parsers.parseTalosChangelog);
    if (!days?.has(`1.${minor}.0`)) break;
    for (const [version, day] of days) released.set(version, day);
  }
  return merge(table, [...released.keys()].map(seriesOf), async (series, known) => {
    const minor = minorOf(series);
    const source = `${branchOf(minor)}/pkg/machinery/compatibility/talos1${minor}/talos1${minor}.go`;
    return {
      patch: newestPatch(released.keys(), series, known?.patch),
      kubernetes: await upstream.read(source, parsers.parseTalosCompatibility),
      ends: released.get(`1.${minor + 1}.0`) ?? known?.ends,
    };
  });
}

/** A digest is recorded only once the archive has been downloaded and has the digest that the index gives. */
async function cilium(current: Releases, upstream: Upstream) {
  const { repository } = CILIUM;
  const charts = await upstream.read(`${repository}/index.yaml`, (text) => parsers.parseHelmIndex(text, "cilium"));
  const cycles = await cyclesOf(upstream, "cilium");
  const ciliumDigests = { ...current.ciliumDigests };
  for (const { version, digest } of charts) {
    if ((ciliumDigests[version] ?? digest) !== digest)
      throw new Error(`The index has another digest for Cilium ${version} than the catalog. Find out why.`);
  }
  const versions = charts.map(({ version }) => version);
  const lines = await merge(current.cilium, versions.map(seriesOf), async (series, known) => {
    const chart = newerOf(`${series}.${newestPatch(versions, series)}`, known?.chart);
    const listed = charts.find(({ version }) => version === chart);
    if (listed && !ciliumDigests[chart]) {
      ciliumDigests[chart] = await upstream.read(`${repository}/cilium-${chart}.tgz`, (_, archive) => {
        if (sha256(archive) !== listed.digest) throw new Error("the archive does not have the digest in the index");
        return listed.digest;
      });
    }
    const page = `${GITHUB}/cilium/cilium/v${chart}/Documentation/network/kubernetes/requirements.rst`;
    const kubernetes = await upstream.read(page, parsers.parseCiliumRequirements);
    return { chart, kubernetes, ends: cycles.get(series)?.eol ?? known?.ends };
  });
  return { cilium: lines, ciliumDigests };
}

/** A known minor keeps its chart, because a cluster file that names the minor would otherwise change by itself. */
async function linkerd({ linkerd: table }: Releases, upstream: Upstream) {
  const charts = await upstream.read(LINKERD_VERSIONS, parseLinkerdVersions);
  const ranges = await upstream.read(`${LINKERD_DOCS}/reference/k8s-versions.md`, parsers.parseLinkerdCompatibility);
  return merge(table, charts.keys(), (series, known) => {
    const [chart, kubernetes] = [known?.chart ?? charts.get(series), ranges.get(series)];
    if (!chart || !kubernetes) throw new Error(`Linkerd's documentation has no Kubernetes versions for ${series} yet.`);
    return { chart, kubernetes };
  });
}

async function otherCharts({ charts }: Releases, upstream: Upstream): Promise<Releases["charts"]> {
  const newestIn = async ({ repository }: { repository: string }, name: keyof typeof charts): Promise<string> => {
    const [{ version }] = await upstream.read(`${repository}/index.yaml`, (text) => parsers.parseHelmIndex(text, name));
    return newerOf(version, charts[name]);
  };
  // This chart is in an OCI registry, which has no index.
  const latest = `https://api.github.com/repos/${TERMINATION_HANDLER}/releases/latest`;
  const tag = await upstream.read(latest, parsers.parseReleaseTag);
  const chartYaml = `${GITHUB}/${TERMINATION_HANDLER}/${tag}/config/helm/aws-node-termination-handler/Chart.yaml`;
  const handler = await upstream.read(chartYaml, parsers.parseChartVersion);
  return {
    "aws-cloud-controller-manager": await newestIn(CLOUD_CONTROLLER, "aws-cloud-controller-manager"),
    "aws-ebs-csi-driver": await newestIn(EBS_DRIVER, "aws-ebs-csi-driver"),
    "aws-load-balancer-controller": await newestIn(LOAD_BALANCER_CONTROLLER, "aws-load-balancer-controller"),
    "cert-manager": await newestIn(CERT_MANAGER, "cert-manager"),
    "cluster-autoscaler": await newestIn(CLUSTER_AUTOSCALER, "cluster-autoscaler"),
    "external-dns": await newestIn(EXTERNAL_DNS, "external-dns"),
    "kubelet-csr-approver": await newestIn(KUBELET_CSR_APPROVER, "kubelet-csr-approver"),
    "metrics-server": await newestIn(METRICS_SERVER, "metrics-server"),
    "nvidia-device-plugin": await newestIn(NVIDIA_DEVICE_PLUGIN, "nvidia-device-plugin"),
    "aws-node-termination-handler": newerOf(handler, charts["aws-node-termination-handler"]),
  };
}

/** What a maintainer must decide, because it needs testing or changes running clusters. */
async function decisions(releases: Releases, upstream: Upstream): Promise<string[]> {
  const untested = (
    [
      [CILIUM, releases.cilium],
      [LINKERD, releases.linkerd],
    ] as const
  ).flatMap(([product, lines]) =>
    Object.keys(lines).flatMap((line) => (product.tested.includes(line) ? [] : `${product.title} ${line}`)),
  );
  const gateway = await upstream.read(`${LINKERD_DOCS}/features/gateway-api.md`, parsers.parseRecommendedGatewayApi);
  return [
    ...untested.map((name) => `${name} is untested. Test it, and add it to \`tested\` in src/catalog/charts.ts.`),
    ...(gateway === GATEWAY_API.version
      ? []
      : [`Linkerd now recommends Gateway API ${gateway}, and src/catalog/charts.ts has ${GATEWAY_API.version}.`]),
  ];
}

export async function refresh(current: Releases, upstream: Upstream): Promise<{ releases: Releases; notes: string[] }> {
  const releases: Releases = {
    ...current,
    ...(await supportDates(current, upstream)),
    cloudController: await promoted(current.cloudController, upstream, "provider-aws", "cloud-controller-manager"),
    autoscaler: await promoted(current.autoscaler, upstream, "autoscaling", "cluster-autoscaler"),
    crio: await crio(current, upstream),
    talos: await talos(current, upstream),
    ...(await cilium(current, upstream)),
    linkerd: await linkerd(current, upstream),
    charts: await otherCharts(current, upstream),
  };
  return { releases, notes: await decisions(releases, upstream) };
}
