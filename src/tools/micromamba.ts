/** Downloads micromamba, for a computer that has no conda installer. */
import { join } from "node:path";
import { failure, messageOf } from "../errors.js";
import { sha256 } from "./digest.js";
import { fetchBytes } from "./download.js";
import { writeAtomically } from "./files.js";
import type { Environment } from "./folders.js";

export const MICROMAMBA_RELEASE = "2.9.0-0";
const RELEASES = "https://github.com/mamba-org/micromamba-releases/releases/download";

export interface MicromambaBuild {
  /** Conda's name for the platform. */
  readonly platform: string;
  /** When absent, the download is checked against the digest that the release publishes. */
  readonly sha256?: string;
}

/** A release's program is `bin/micromamba` of conda-forge's package. The digests were computed from those packages. */
const BUILDS: Readonly<Record<string, MicromambaBuild>> = {
  "linux x64": { platform: "linux-64", sha256: "366cd9cd8be14df1ab8ed50352a82111082a36686b2d389fdb79a92c3fafb3e3" },
  "linux arm64": {
    platform: "linux-aarch64",
    sha256: "9f93b974adcb4d166996af969b6cd371287d1a3e52733704727884d9b74cb7a7",
  },
  "darwin x64": { platform: "osx-64" },
  "darwin arm64": { platform: "osx-arm64" },
};

/** The build for this computer, if there is one. */
export const OWN_BUILD: MicromambaBuild | undefined = BUILDS[`${process.platform} ${process.arch}`];

export const micromambaIn = (toolsFolder: string): string =>
  join(toolsFolder, `micromamba-${MICROMAMBA_RELEASE}`, "micromamba");

export interface FetchOptions {
  readonly env: Environment;
  readonly signal?: AbortSignal;
  readonly onProgress?: (message: string) => void;
}

/** Writes the executable to `path`, but only after its digest has been checked. */
export async function fetchMicromamba(path: string, build: MicromambaBuild, options: FetchOptions): Promise<void> {
  const { env, signal, onProgress } = options;
  const releases = (env.KEELSON_MICROMAMBA_MIRROR || RELEASES).replace(/\/+$/, "");
  const url = `${releases}/${MICROMAMBA_RELEASE}/micromamba-${build.platform}`;
  const download = (from: string): Promise<Buffer> =>
    fetchBytes(from, signal, env).catch((error: unknown) => {
      signal?.throwIfAborted();
      throw failure(
        "download-failed",
        `Keelson needs micromamba to install its programs, and could not download ${from}: ${messageOf(error)}`,
        "Put micromamba (https://mamba.readthedocs.io), mamba or conda on PATH, or set KEELSON_MICROMAMBA_MIRROR to a mirror of its releases. Behind a proxy, set HTTPS_PROXY. `keelson doctor` lists the programs that you can put on PATH yourself.",
      );
    });

  onProgress?.(`No micromamba, mamba or conda is on PATH. Downloading micromamba from ${url} (needed only once)`);
  const program = await download(url);
  const expected = build.sha256 ?? (await download(`${url}.sha256`)).toString().trim();
  if (sha256(program) !== expected) {
    throw failure(
      "digest-mismatch",
      `${url} has the SHA-256 ${sha256(program)}, but should have ${expected}. Keelson did not keep it or run it.`,
      "Run the command again. If the digest still differs, something is altering the download in transit: put micromamba on PATH yourself.",
    );
  }
  await writeAtomically(path, program, 0o755);
  const source = build.sha256 ? "that Keelson pins" : "that the release publishes";
  onProgress?.(`micromamba has the SHA-256 ${source}, and is kept in ${path}`);
}
