import { createHash, randomUUID } from "node:crypto";
import { createReadStream, createWriteStream } from "node:fs";
import { mkdir, open, rename, rm, stat } from "node:fs/promises";
import { join, resolve } from "node:path";
import { pipeline } from "node:stream/promises";
import type { RequestInit, Response } from "undici";
import type { Talos } from "../../cluster/talos/model.js";
import { failure, isFailure, messageOf } from "../../errors.js";
import { printYaml } from "../../format/yaml.js";
import { fetchResponse } from "../download.js";
import { explainSystemError } from "../files.js";

/** A disk image on this computer. */
export interface DiskImage {
  readonly path: string;
  readonly digest: string;
  readonly format: "qcow2" | "raw";
  readonly bytes: number;
}

export interface ImageSource {
  /** The id of an image with these extensions and kernel arguments. */
  schematic(talos: Talos): Promise<string>;
  /** `imageFile` is relative to `folder`. */
  obtain(talos: Talos, folder: string): Promise<DiskImage>;
}

const DOWNLOAD_TIMEOUT_MS = 3_600_000;
/** Formats that are often mistaken for a disk image, each with the offset and the bytes of its signature. */
const NOT_DISKS = [
  ["compressed with xz", 0, "fd377a585a"],
  ["compressed with zstd", 0, "28b52ffd"],
  ["compressed with gzip", 0, "1f8b"],
  ["an ISO image", 0x8001, "4344303031"],
] as const;

export async function inspectImage(path: string, title = path): Promise<DiskImage> {
  const info = await stat(path);
  if (!info.isFile() || info.size === 0)
    throw failure(
      "invalid-cluster-file",
      `${title} is not a disk image`,
      "Set talos.imageFile to a .raw or .qcow2 file.",
    );
  const head = Buffer.alloc(0x8010);
  const file = await open(path);
  await file.read(head).finally(() => file.close());
  const has = (at: number, magic: string): boolean => head.toString("hex", at, at + magic.length / 2) === magic;
  const [kind] = NOT_DISKS.find(([, at, magic]) => has(at, magic)) ?? [];
  if (kind)
    throw failure(
      "invalid-cluster-file",
      `${title} is ${kind}`,
      "Set talos.imageFile to an uncompressed metal-amd64.raw or metal-amd64.qcow2.",
    );
  const hash = createHash("sha256");
  await pipeline(createReadStream(path), hash);
  return { path, digest: hash.digest("hex"), format: has(0, "514649fb") ? "qcow2" : "raw", bytes: info.size };
}

/** Images from a file, or else from the Image Factory, through the cache. */
export class TalosImages implements ImageSource {
  readonly #factory: string;
  readonly #cache: string;
  readonly #signal: AbortSignal | undefined;

  constructor(factory: string, cache: string, signal?: AbortSignal) {
    this.#factory = factory;
    this.#cache = cache;
    this.#signal = signal;
  }

  async schematic({ extensions, kernelArgs }: Talos): Promise<string> {
    const customization = {
      extraKernelArgs: kernelArgs.length > 0 ? kernelArgs : undefined,
      systemExtensions: extensions.length > 0 ? { officialExtensions: extensions } : undefined,
    };
    const response = await this.#fetch("/schematics", { method: "POST", body: printYaml({ customization }) });
    return ((await response.json()) as { id: string }).id;
  }

  async obtain(talos: Talos, folder: string): Promise<DiskImage> {
    const { imageFile, digest } = talos;
    const image = await (imageFile === undefined
      ? this.#download(talos)
      : inspectImage(resolve(folder, imageFile), imageFile));
    if (digest === undefined || digest === image.digest) return image;
    throw failure(
      "digest-mismatch",
      `The Talos image has the SHA-256 ${image.digest}, but is pinned to ${digest}`,
      "Find out why the image has changed. Before Talos 1.13, the Image Factory produces different bytes each time it rebuilds an image. If you trust the new image, run `keelson up --update` to pin it in the lock file.",
    );
  }

  async #download({ schematic, version, digest }: Talos): Promise<DiskImage> {
    const path = join(this.#cache, `${schematic}-v${version}.qcow2`);
    // A cached image that is absent or unreadable is downloaded again.
    const held = await inspectImage(path).catch(() => undefined);
    if (held && held.digest === (digest ?? held.digest)) return held;
    await mkdir(this.#cache, { recursive: true });
    const draft = `${path}.${randomUUID()}`;
    try {
      const { body } = await this.#fetch(`/image/${schematic}/v${version}/metal-amd64.qcow2`);
      await pipeline(body ?? [], createWriteStream(draft, { flush: true })).catch((error: unknown) => {
        const explained = explainSystemError(error, path);
        if (isFailure(explained, "disk-full", "system-error")) throw explained;
        this.#fail(messageOf(error));
      });
      const image = await inspectImage(draft).catch(() => undefined);
      if (image?.format !== "qcow2") this.#fail("the response is not a qcow2 image");
      await rename(draft, path);
      return { ...image, path };
    } finally {
      await rm(draft, { force: true });
    }
  }

  async #fetch(path: string, request: RequestInit = {}): Promise<Response> {
    const signal = AbortSignal.any([AbortSignal.timeout(DOWNLOAD_TIMEOUT_MS), ...(this.#signal ? [this.#signal] : [])]);
    const response = await fetchResponse(this.#factory + path, { ...request, signal }).catch((error: Error) =>
      this.#fail(messageOf(error)),
    );
    return response.ok
      ? response
      : this.#fail(`status ${response.status}, ${(await response.text()).trim().slice(0, 200)}`);
  }

  #fail(reason: string): never {
    this.#signal?.throwIfAborted();
    throw failure(
      "download-failed",
      `The Talos image could not be downloaded from ${this.#factory}: ${reason}`,
      "Check talos.version and talos.extensions. Or download the image yourself, and set talos.imageFile to its path.",
    );
  }
}
