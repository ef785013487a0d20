import { accessSync, constants, existsSync } from "node:fs";
import { mkdir, readdir, rm, symlink, writeFile } from "node:fs/promises";
import { basename, delimiter, dirname, isAbsolute, join } from "node:path";
import { execa } from "execa";
import semver from "semver";
import { AWS_PROVIDER } from "../catalog/opentofu.js";
import { hasCode, KeelsonError } from "../errors.js";
import { shellQuote } from "../format/shell.js";
import { createExclusively, readIfPresent, writeAtomically } from "./files.js";
import { cacheFolder, type Environment } from "./folders.js";
import { fetchMicromamba, micromambaIn, OWN_BUILD } from "./micromamba.js";
import { poll } from "./poll.js";
import { identify, isRunning, type ProcessId } from "./process-id.js";
import { type Package, PROGRAMS, PROVIDER_PACKAGE, type Program, type ProgramName } from "./programs.js";

export interface ToolchainOptions {
  readonly env?: Environment;
  readonly signal?: AbortSignal;
  /** Told of each installation as it starts, and now and then while it runs. */
  readonly onProgress?: (message: string) => void;
}

export interface Located {
  readonly path: string;
  readonly version: string;
  readonly source: "PATH" | "cache";
}

const INSTALLERS = ["micromamba", "mamba", "conda"];
const PROVIDER_PATH = join(AWS_PROVIDER.source, AWS_PROVIDER.version);
const INSTALL_TIMEOUT = 30 * 60_000;
/** Conda environments cannot be moved into place, so this file marks one that is whole. */
const COMPLETE = ".keelson-complete";

/** Finds outside programs, and installs those that are missing from conda-forge into the user's cache. */
export class Toolchain {
  readonly #options: ToolchainOptions;
  readonly #env: Environment;
  readonly #folder: string;
  readonly #found = new Map<Program, Promise<string>>();

  constructor(options: ToolchainOptions = {}) {
    this.#options = options;
    this.#env = options.env ?? process.env;
    this.#folder = join(cacheFolder(this.#env), "tools");
  }

  /** The path of a program. It is installed first if need be. */
  find(wanted: ProgramName | Program): Promise<string> {
    const program: Program = typeof wanted === "string" ? PROGRAMS[wanted] : wanted;
    const found =
      this.#found.get(program) ??
      this.locate(program).then(
        async (located) => located?.path ?? join(await this.install(program.package), "bin", program.command),
      );
    this.#found.set(program, found);
    return found;
  }

  /** Where a program is now. Installs nothing. */
  async locate(program: Program): Promise<Located | undefined> {
    const prefix = this.installed(program.package);
    // Where only one version will do, a copy on PATH could be no other, and asking it takes time.
    const onPath = prefix && program.accepts === program.package.version ? undefined : this.#onPath(program.command);
    if (onPath) {
      const env = { PATH: this.#env.PATH, HOME: this.#env.HOME, CHECKPOINT_DISABLE: "1" };
      const options = { env, extendEnv: false, reject: false, timeout: 30_000 };
      const { stdout, failed } = await execa(onPath, program.versionArguments, options);
      const version = failed ? undefined : semver.coerce(stdout)?.version;
      if (version && semver.satisfies(version, program.accepts)) return { path: onPath, version, source: "PATH" };
    }
    if (!prefix) return undefined;
    return { path: join(prefix, "bin", program.command), version: program.package.version, source: "cache" };
  }

  /** The folder of a package that is in the cache. */
  installed(wanted: Package): string | undefined {
    const prefix = this.#prefixOf(wanted);
    return existsSync(join(prefix, COMPLETE)) ? prefix : undefined;
  }

  /** One on `PATH`, or else the micromamba that Keelson has fetched. */
  get installer(): string | undefined {
    const fetched = micromambaIn(this.#folder);
    return INSTALLERS.map((name) => this.#onPath(name)).find(Boolean) ?? (existsSync(fetched) ? fetched : undefined);
  }

  /** The AWS provider's program. It is installed first if need be. */
  async providerProgram(): Promise<string> {
    const packaged = join(await this.install(PROVIDER_PACKAGE), "plugins", "registry.terraform.io", PROVIDER_PATH);
    const [platform = ""] = await readdir(packaged);
    const [name = ""] = await readdir(join(packaged, platform));
    return join(packaged, platform, name);
  }

  /**
   * A folder from which `tofu init -plugin-dir` takes the AWS provider. OpenTofu hashes what it finds there for every
   * command, so by default that is a script which starts the provider, and not its 1.3 GB.
   */
  async providerMirror(holds: "launcher" | "provider" = "launcher"): Promise<string> {
    const program = await this.providerProgram();
    // conda-forge files it under Terraform's registry, and OpenTofu follows a link only at the last level.
    const mirror = join(this.#prefixOf(PROVIDER_PACKAGE), holds === "launcher" ? "launcher" : "mirror");
    const platform = join(mirror, "registry.opentofu.org", PROVIDER_PATH, basename(dirname(program)));
    if (holds === "launcher") {
      const [path, script] = [join(platform, basename(program)), `#!/bin/sh\nexec ${shellQuote(program)} "$@"\n`];
      if ((await readIfPresent(path))?.toString() !== script) await writeAtomically(path, script, 0o755);
      return mirror;
    }
    await mkdir(dirname(platform), { recursive: true });
    await symlink(dirname(program), platform).catch((error: unknown) => {
      if (!hasCode(error, "EEXIST")) throw error;
    });
    return mirror;
  }

  #prefixOf({ name, version }: Package): string {
    return join(this.#folder, `${name}-${version}`);
  }

  #onPath(command: string): string | undefined {
    const folders = (this.#env.PATH ?? "").split(delimiter).filter(isAbsolute);
    return folders.map((folder) => join(folder, command)).find(isExecutable);
  }

  /** The folder of a package. It is installed first if need be. */
  async install(wanted: Package): Promise<string> {
    const prefix = this.#prefixOf(wanted);
    if (this.installed(wanted)) return prefix;
    const release = await this.#takeTurn();
    try {
      if (!this.installed(wanted)) await this.#create(this.installer ?? (await this.#fetchInstaller()), prefix, wanted);
    } finally {
      await release();
    }
    return prefix;
  }

  async #fetchInstaller(): Promise<string> {
    if (!OWN_BUILD) {
      throw new KeelsonError(
        `Keelson needs an installer for its programs, and knows no micromamba for ${process.platform} on ${process.arch}`,
        "Put micromamba, mamba or conda on PATH. `keelson doctor` lists the programs that you can put on PATH yourself.",
      );
    }
    const path = micromambaIn(this.#folder);
    await fetchMicromamba(path, OWN_BUILD, { ...this.#options, env: this.#env });
    return path;
  }

  /** One installation at a time, across processes: they share conda's package cache. */
  async #takeTurn(): Promise<() => Promise<void>> {
    const lock = join(this.#folder, "installing.json");
    const tryLock = async (): Promise<true | undefined> => {
      if (await createExclusively(lock, JSON.stringify(identify(process.pid)))) return true;
      const holder = await readIfPresent(lock);
      if (holder && !isRunning(JSON.parse(holder.toString()) as ProcessId)) await rm(lock, { force: true });
      return undefined;
    };
    if (!(await poll(tryLock, { milliseconds: INSTALL_TIMEOUT, interval: 200, signal: this.#options.signal }))) {
      throw new KeelsonError("Another Keelson is still installing tools", `If none is running, delete ${lock}.`);
    }
    return () => rm(lock, { force: true });
  }

  async #create(installer: string, prefix: string, wanted: Package): Promise<void> {
    const { signal, onProgress } = this.#options;
    const title = `${wanted.name} ${wanted.version}`;
    const started = performance.now();
    const elapsed = (): string => `${Math.round((performance.now() - started) / 1000)} s`;
    onProgress?.(`Installing ${title} from conda-forge, once`);
    const ticker = setInterval(() => onProgress?.(`Still installing ${title} (${elapsed()})`), 30_000);
    await rm(prefix, { recursive: true, force: true });
    const specs = [`${wanted.name}=${wanted.version}`, ...(wanted.companions ?? [])];
    const result = await execa(
      installer,
      ["create", "--yes", "--quiet", "--prefix", prefix, "--override-channels", "--channel", "conda-forge", ...specs],
      {
        env: { MAMBA_ROOT_PREFIX: join(this.#folder, "conda"), ...this.#env },
        extendEnv: false,
        reject: false,
        all: true,
        stdin: "ignore",
        cancelSignal: signal,
        timeout: INSTALL_TIMEOUT,
      },
    );
    clearInterval(ticker);
    signal?.throwIfAborted();
    if (result.failed) {
      const output = result.all?.trim().split("\n").slice(-12).join("\n");
      const hint = "Check that conda-forge is reachable and has that package for this platform, then run this again.";
      throw new KeelsonError(`Installing ${title} failed:\n${output || result.shortMessage}`, hint);
    }
    await writeFile(join(prefix, COMPLETE), "");
  }
}

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}
