import { createHash } from "node:crypto";
import { readFile, stat } from "node:fs/promises";
import type { Content } from "./content.js";
import type { ContainerImage, NodeSettings } from "./settings.js";

const MANIFEST = "application/vnd.oci.image.manifest.v1+json";

const digestOf = (text: string): string => `sha256:${createHash("sha256").update(text).digest("hex")}`;

/** Serves the pull endpoints of the OCI distribution API. */
export async function fromRegistry(
  { host, pathname }: URL,
  images: NodeSettings["images"],
): Promise<Content | undefined> {
  const [, repository, reference = ""] = /^\/v2\/(.+)\/(?:manifests|blobs)\/([^/]+)$/.exec(pathname) ?? [];
  for (const [key, image] of Object.entries(images)) {
    const [name, tag = reference] = key.split(":");
    if (name !== `${host}/${repository}`) continue;
    const { manifest, parts } = await describe(image);
    const found = parts.get(reference.includes(":") || tag !== reference ? reference : manifest);
    if (found) return found;
  }
  return undefined;
}

/** An image's manifest, configuration and layer by their digests, and the digest of the manifest. */
async function describe(image: ContainerImage): Promise<{ manifest: string; parts: Map<string, Content> }> {
  const file = `${image.layer}.tar`;
  const layer = `sha256:${(await readFile(`${image.layer}.sha256`, "utf8")).trim()}`;
  const config = JSON.stringify({
    architecture: process.arch === "x64" ? "amd64" : process.arch,
    os: "linux",
    config: { Env: ["PATH=/usr/local/bin:/usr/bin:/bin"], Entrypoint: image.entrypoint, Cmd: image.command },
    rootfs: { type: "layers", diff_ids: [layer] },
  });
  const manifest = JSON.stringify({
    schemaVersion: 2,
    mediaType: MANIFEST,
    config: { mediaType: "application/vnd.oci.image.config.v1+json", digest: digestOf(config), size: config.length },
    layers: [{ mediaType: "application/vnd.oci.image.layer.v1.tar", digest: layer, size: (await stat(file)).size }],
  });
  const headers = { "content-type": MANIFEST, "docker-content-digest": digestOf(manifest) };
  const parts = new Map<string, Content>([
    [digestOf(manifest), { body: manifest, headers }],
    [digestOf(config), { body: config }],
    [layer, { body: { file } }],
  ]);
  return { manifest: digestOf(manifest), parts };
}
