import { existsSync } from "node:fs";
import { mkdir, mkdtemp, readdir, readFile, rename, rm, stat, writeFile } from "node:fs/promises";
import { join, relative, resolve } from "node:path";
import { execa } from "execa";
import { isMap, parseAllDocuments } from "yaml";
import { KNOWN_DIGESTS } from "../catalog/charts.js";
import { type Chart, describeChart } from "../cluster/addons/release.js";
import { hasCode, KeelsonError, messageOf } from "../errors.js";
import { sha256 } from "./digest.js";
import { DOWNLOAD_TIMEOUT, fetchBytes } from "./download.js";
import { readIfPresent, writeAtomically } from "./files.js";
import { cacheFolder, type Environment } from "./folders.js";
import type { Toolchain } from "./toolchain.js";

/** A chart on this machine. */
export interface Obtained {
  readonly path: string;
  /** The SHA-256 of an archive, or of a folder's content. */
  readonly digest: string;
  /** Only an archive can be pinned: a folder is not what a repository serves. */
  readonly isArchive: boolean;
}

/** A chart cannot be had. One that is there and is not what it should be gives another error. */
export class ChartUnavailable extends KeelsonError {
  /** Its repository gave no answer, so nothing speaks against its name or version. */
  unreachable = false;
}

/** How Helm and Node say that no connection was made. */
const NO_CONNECTION =
  /dial tcp|i\/o timeout|proxyconnect|timed out|\bE(NOTFOUND|AI_AGAIN|CONNREFUSED|NETUNREACH|TIMEDOUT)\b/;

export interface ChartSource {
  /** `folder` is what a path is relative to. */
  obtain(chart: Chart, folder: string): Promise<Obtained>;
}

type Remote = Extract<Chart, { version: string }>;

const OBJECTS = "{{- range .Values.objects }}\n---\n{{ toJson . }}\n{{- end }}\n";

/** Charts from `KEELSON_CHART_DIR`, or else from their repositories, through the cache. */
export class Charts implements ChartSource {
  readonly #env: Environment;
  readonly #toolchain: Toolchain;
  readonly #signal: AbortSignal | undefined;
  readonly #cache: string;

  constructor(env: Environment, toolchain: Toolchain, signal?: AbortSignal) {
    this.#env = env;
    this.#toolchain = toolchain;
    this.#signal = signal;
    this.#cache = join(cacheFolder(env), "charts");
  }

  async obtain(chart: Chart, folder: string): Promise<Obtained> {
    if (chart.kind === "path") return inspect(resolve(folder, chart.name));
    if (chart.kind === "objects")
      return this.#make(chart.name, "1.0.0", sha256(OBJECTS), { "templates/objects.yaml": OBJECTS });
    const local = this.#env.KEELSON_CHART_DIR && resolve(this.#env.KEELSON_CHART_DIR);
    if (chart.kind === "manifests")
      return this.#wrap(chart, await (local ? manifestsIn(local, chart) : this.#download(chart)));
    if (!local) return this.#pull(chart);

    const names = [`${chart.name}-${chart.version}.tgz`, chart.name];
    const found = names.map((name) => join(local, name)).find(existsSync);
    if (!found) throw unavailable(chart, `KEELSON_CHART_DIR has neither ${names[0]} nor a folder ${names[1]}`);
    const obtained = await inspect(found);
    if (obtained.isArchive) requireDigest(chart, obtained.digest, chart.digest);
    return obtained;
  }

  async #pull(chart: Extract<Chart, { kind: "remote" }>): Promise<Obtained> {
    const { repository, name, version } = chart;
    const expected = chart.digest ?? KNOWN_DIGESTS.get(`${repository}/${name}@${version}`);
    const cached = join(this.#cache, `${expected}.tgz`);
    const held = expected && existsSync(cached) ? await inspect(cached) : undefined;
    if (held && held.digest === expected) return held;

    await mkdir(this.#cache, { recursive: true });
    const scratch = await mkdtemp(join(this.#cache, "pull-"));
    try {
      const source = repository.startsWith("oci://") ? [`${repository}/${name}`] : [name, `--repo=${repository}`];
      // The user's proxies and registry logins apply. Their cloud credentials and their cluster do not.
      const inherited = Object.entries(this.#env).filter(([key]) => !/^(AWS_|KUBECONFIG|KEELSON_)/.test(key));
      const env = { ...Object.fromEntries(inherited), KUBECONFIG: "/dev/null", HELM_REPOSITORY_CACHE: scratch };
      const { failed, stderr, shortMessage } = await execa(
        await this.#toolchain.find("helm"),
        ["pull", ...source, `--version=${version}`, `--destination=${scratch}`],
        {
          env,
          extendEnv: false,
          reject: false,
          stdin: "ignore",
          timeout: DOWNLOAD_TIMEOUT,
          cancelSignal: this.#signal,
        },
      );
      this.#signal?.throwIfAborted();
      const archive = (await readdir(scratch)).find((file) => file.endsWith(".tgz"));
      if (failed || !archive) throw unavailable(chart, stderr.trim().replace(/^Error: /, "") || `${shortMessage}`);
      const { digest } = await inspect(join(scratch, archive));
      requireDigest(chart, digest, expected);
      const path = join(this.#cache, `${digest}.tgz`);
      await rename(join(scratch, archive), path);
      return { path, digest, isArchive: true };
    } finally {
      await rm(scratch, { recursive: true, force: true });
    }
  }

  #download(chart: Extract<Chart, { kind: "manifests" }>): Promise<Buffer[]> {
    const files = Object.entries(chart.files).map(async ([file, digest]) => {
      const cached = join(this.#cache, `${digest}.yaml`);
      const held = await readIfPresent(cached);
      if (held && sha256(held) === digest) return held;
      const content = await fetchBytes(`${chart.repository}/${file}`).catch((error: unknown) => {
        throw unavailable(chart, `${file}: ${messageOf(error)}`);
      });
      requireDigest(chart, sha256(content), digest);
      await writeAtomically(cached, content);
      return content;
    });
    return Promise.all(files);
  }

  /** Makes a chart of manifests. Uninstalling it keeps them, because deleting a CRD deletes every object of its kind. */
  async #wrap({ name, version }: Remote, manifests: readonly Buffer[]): Promise<Obtained> {
    const digest = sha256([version, ...manifests.map(sha256).sort()].join());
    const path = join(this.#cache, `${name}-${digest}`);
    if (existsSync(path)) return { path, digest, isArchive: false };
    const documents = manifests
      .flatMap((text) => [...parseAllDocuments(text.toString())])
      .filter(({ contents }) => isMap(contents));
    for (const document of documents) document.setIn(["metadata", "annotations", "helm.sh/resource-policy"], "keep");

    return this.#make(name, version, digest, {
      // As a file, so that nothing in them is taken for a template.
      manifests: documents.map((document) => JSON.stringify(document)).join("\n---\n"),
      "templates/manifests.yaml": '{{ .Files.Get "manifests" }}',
    });
  }

  async #make(
    name: string,
    version: string,
    digest: string,
    files: Readonly<Record<string, string>>,
  ): Promise<Obtained> {
    const path = join(this.#cache, `${name}-${digest}`);
    if (existsSync(path)) return { path, digest, isArchive: false };
    await mkdir(this.#cache, { recursive: true });
    const scratch = await mkdtemp(`${path}-`);
    await mkdir(join(scratch, "templates"));
    await writeFile(join(scratch, "Chart.yaml"), JSON.stringify({ apiVersion: "v2", name, version }));
    for (const [file, text] of Object.entries(files)) await writeFile(join(scratch, file), text);
    await rename(scratch, path).catch(async (error: unknown) => {
      await rm(scratch, { recursive: true });
      if (!hasCode(error, "ENOTEMPTY", "EEXIST")) throw error;
    });
    return { path, digest, isArchive: false };
  }
}

async function manifestsIn(local: string, chart: Remote): Promise<Buffer[]> {
  const folder = join(local, chart.name);
  const files = (await readdir(folder).catch(() => [])).filter((file) => file.endsWith(".yaml"));
  if (files.length === 0) throw unavailable(chart, `KEELSON_CHART_DIR has no folder ${chart.name} with its YAML files`);
  return Promise.all(files.map((file) => readFile(join(folder, file))));
}

async function inspect(path: string): Promise<Obtained> {
  if (!(await stat(path)).isDirectory()) return { path, digest: sha256(await readFile(path)), isArchive: true };
  const entries = await readdir(path, { recursive: true, withFileTypes: true });
  const files = entries.map((entry) => relative(path, join(entry.parentPath, entry.name))).sort();
  const lines: string[] = [];
  // A chart may be the folder of the cluster file, whose state and lock change with every run.
  for (const file of files.filter((file) => !/(^|\/)\.(git|keelson)(\/|$)|^(?!Chart\.)[^/]*\.lock$/.test(file))) {
    if ((await stat(join(path, file))).isFile()) lines.push(`${sha256(await readFile(join(path, file)))} ${file}`);
  }
  return { path, digest: sha256(lines.join("\n")), isArchive: false };
}

function unavailable(chart: Remote, reason: string): ChartUnavailable {
  const error = new ChartUnavailable(
    `The chart ${describeChart(chart)} cannot be had: ${reason}`,
    `Check its name and version, and that ${chart.repository} can be reached. Or put the charts in a folder, and name that in KEELSON_CHART_DIR.`,
  );
  error.unreachable = NO_CONNECTION.test(reason);
  return error;
}

function requireDigest(chart: Chart, actual: string, expected: string | undefined): void {
  if (expected === undefined || actual === expected) return;
  throw new KeelsonError(
    `The chart ${describeChart(chart)} has the SHA-256 ${actual}, and is pinned to ${expected}`,
    "It was changed after its release, or on its way here. Find out why. `keelson up --update` moves the lock file's pin.",
  );
}
