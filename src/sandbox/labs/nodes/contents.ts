import { createHash } from "node:crypto";
import { join } from "node:path";
import { type AwsCluster, machinesOf } from "../../../cluster/model.js";
import { KeelsonError, messageOf } from "../../../errors.js";
import { issue } from "../../../state/certificates.js";
import type { KeyPair } from "../../../state/record.js";
import { fetchBytes } from "../../../tools/download.js";
import { readIfPresent, writeAtomically } from "../../../tools/files.js";
import { cacheFolder } from "../../../tools/folders.js";
import type { NodeImage } from "./image/image.js";
import { type ContainerImage, DEBIAN_HOST, type Settings } from "./program/settings.js";

const YEAR = 365 * 86_400_000;

/** What the lab must serve for this cluster's boots. All that `before` served stays, for the machines that run. */
export async function settingsFor(
  cluster: AwsCluster,
  image: NodeImage,
  cloudPort: number,
  before: Settings | undefined,
): Promise<Settings> {
  const { region, partition } = cluster.aws;
  const own = image.kubernetes[String(cluster.version)] ?? "";
  const awsHosts = ["ec2", "s3", "ssm"].map((service) => `${service}.${region}.${partition.domain}`);
  const images = { ...before?.images, ...containerImages(image) };
  const folders = {
    ...before?.folders,
    [`http://${DEBIAN_HOST}/`]: join(image.system, "debian"),
    "https://storage.googleapis.com/gvisor/releases/": join(image.system, "gvisor"),
    ...Object.fromEntries(
      Object.entries(image.repositories).map(([series, folder]) => [
        `https://pkgs.k8s.io/core:/stable:/v${series}/`,
        folder,
      ]),
    ),
  };
  const files = {
    ...before?.files,
    "https://gvisor.dev/archive.key": join(image.system, "gvisor/Release.key"),
    ...(await downloads(cluster)),
  };

  const now = new Date();
  const ca = before?.ca ?? (await issue("Keelson lab", 0, now, now.getTime() + YEAR));
  const hosts: Record<string, KeyPair> = { ...before?.hosts };
  const names = [
    ...awsHosts,
    ...Object.keys(images).map((name) => name.slice(0, name.indexOf("/"))),
    ...Object.keys({ ...folders, ...files }).map((url) => new URL(url).hostname),
  ];
  for (const name of names) hosts[name] ??= await issue(name, undefined, now, now.getTime() + YEAR, ca);
  return {
    region,
    cloudPort,
    adminParameter: cluster.names.adminParameter,
    podRange: String(cluster.network.pods),
    layers: { system: join(image.system, "root"), baked: join(own, "baked"), edge: join(image.system, "edge") },
    network: { plugins: join(image.system, "network"), proxy: join(own, "network/kube-proxy") },
    ca,
    hosts,
    awsHosts,
    folders,
    files,
    images,
  };
}

function containerImages({ system, kubernetes }: NodeImage): Record<string, ContainerImage> {
  const layer = (folder: string, name: string): string => join(folder, "images", name);
  const components = Object.entries(kubernetes).flatMap(([version, folder]) =>
    ["kube-apiserver", "kube-controller-manager", "kube-scheduler"].map((name) => [
      `registry.k8s.io/${name}:v${version}`,
      { layer: layer(folder, name), entrypoint: [name] },
    ]),
  );
  return {
    ...Object.fromEntries(components),
    // Before an upgrade, kubeadm runs `pause -v` as a Job, and waits for its end.
    "registry.k8s.io/pause": {
      layer: layer(system, "busybox"),
      entrypoint: ["sh", "-c", '[ "$1" = -v ] || exec sleep 2147483647', "pause"],
    },
    "registry.k8s.io/etcd": { layer: layer(system, "etcd"), command: ["etcd"] },
    "registry.k8s.io/coredns/coredns": { layer: layer(system, "coredns"), entrypoint: ["coredns"] },
    "registry-1.docker.io/library/busybox": { layer: layer(system, "busybox"), command: ["sh"] },
  };
}

/** The nodes cannot reach the scripts that `postBoot` names by URL, so this computer fetches them, once. */
async function downloads(cluster: AwsCluster): Promise<Record<string, string>> {
  const files: Record<string, string> = {};
  for (const { path, postBoot } of machinesOf(cluster)) {
    for (const [index, step] of postBoot.entries()) {
      if (!("url" in step)) continue;
      const place = `${path.join(".")}.postBoot[${index}]`;
      const cached = join(cacheFolder(process.env), "downloads", step.sha256);
      if (!(await readIfPresent(cached))) await writeAtomically(cached, await download(place, step));
      const { origin, pathname, search } = new URL(step.url);
      files[origin + pathname + search] = cached;
    }
  }
  return files;
}

async function download(place: string, { url, sha256 }: { url: string; sha256: string }): Promise<Buffer> {
  const content = await fetchBytes(url).catch((error: unknown) => {
    throw new KeelsonError(
      `${place} could not be fetched for the lab: ${messageOf(error)}`,
      "The lab has no route out, so this computer must reach the URL. Or use `file`.",
    );
  });
  const actual = createHash("sha256").update(content).digest("hex");
  if (actual === sha256) return content;
  throw new KeelsonError(`The download of ${place} has the checksum ${actual}`, "Correct `sha256`, or the URL.");
}
