import { execa } from "execa";
import { parseAllDocuments } from "yaml";
import { LABEL } from "../cluster/names.js";
import type { ChartValues } from "../config/schema/chart-values.js";
import { KeelsonError } from "../errors.js";
import { printYaml } from "../format/yaml.js";
import type { Obtained } from "./charts.js";
import { kubeconfigFor } from "./kubeconfig.js";
import type { KubernetesApi, KubernetesObject } from "./kubernetes.js";
import { withSecretFiles } from "./secret-files.js";

export interface ReleaseId {
  readonly name: string;
  readonly namespace: string;
}

/** The newest revision of a release. */
export interface Installed extends ReleaseId {
  readonly revision: number;
  /** Helm's word for it, such as `deployed` or `pending-upgrade`. */
  readonly status: string;
  /** Whether Keelson installed it. */
  readonly managed: boolean;
  readonly chartLabel: string | undefined;
  readonly hasSecrets: boolean;
}

export interface Installation extends ReleaseId {
  readonly chart: Obtained;
  readonly values: ChartValues;
  /** Talos may have made its objects, from an inline manifest. */
  readonly takesOver?: boolean;
  readonly hasSecrets?: boolean;
}

export interface HelmOptions {
  readonly program: string;
  readonly api: KubernetesApi;
  /** Helm's home. It gets nothing of the user's. */
  readonly folder: string;
  readonly timeoutSeconds: number;
  readonly signal?: AbortSignal;
}

/** A label's value has at most 63 characters. */
export const chartLabelOf = ({ digest }: Obtained): string => digest.slice(0, 40);

/** Read from the labels of Helm's own records, because `helm list` does not show Keelson's. */
export async function installedReleases(api: KubernetesApi): Promise<Installed[]> {
  const records = await api.list("/api/v1/secrets", { labelSelector: "owner=helm,status!=superseded" });
  const revisions = records.map(({ metadata: { namespace = "", labels = {} } }): Installed => {
    const { name = "", version, status = "" } = labels;
    return {
      name,
      namespace,
      revision: Number(version),
      status,
      managed: LABEL.managed in labels,
      chartLabel: labels[LABEL.chart],
      hasSecrets: labels[LABEL.secretValues] === "true",
    };
  });
  const oldestFirst = revisions.sort((a, b) => a.revision - b.revision);
  return [...new Map(oldestFirst.map((one) => [`${one.namespace}/${one.name}`, one])).values()];
}

export function describeObject({ kind, metadata }: KubernetesObject): string {
  return `${kind} ${metadata.name}`;
}

/** Renders a release with no cluster, and fails if its chart refuses the values. */
export async function renderRelease(
  program: string,
  { name, namespace, chart, values }: Installation,
  kubernetes: string,
  signal?: AbortSignal,
): Promise<string> {
  const args = ["template", name, chart.path, `--namespace=${namespace}`, `--kube-version=${kubernetes}`, "--values=-"];
  const options = { env: { KUBECONFIG: "/dev/null" }, extendEnv: false, reject: false, cancelSignal: signal };
  const { failed, stdout, stderr } = await execa(program, args, { ...options, input: printYaml(values) });
  signal?.throwIfAborted();
  if (failed)
    throw new KeelsonError(`The chart of ${name} refuses its values: ${reasonIn(stderr)}`, "Correct `values`.");
  return stdout;
}

function reasonIn(stderr: string): string {
  return (/^Error: ([\s\S]*?)(?:\s+Use --debug.*)?$(?![\s\S])/m.exec(stderr)?.[1] ?? stderr).trim();
}

export class Helm {
  readonly #options: HelmOptions;

  constructor(options: HelmOptions) {
    this.#options = options;
  }

  async values(release: ReleaseId): Promise<ChartValues> {
    return (JSON.parse(await this.#run(["get", "values", "--output=json"], release)) ?? {}) as ChartValues;
  }

  /** What the release's newest revision rendered. */
  async objects(release: ReleaseId, part: "manifest" | "hooks"): Promise<KubernetesObject[]> {
    const documents = parseAllDocuments(await this.#run(["get", part], release), {
      logLevel: "silent",
      uniqueKeys: false,
    });
    const objects = [...documents].map((document) => document.toJS() as KubernetesObject | null);
    return objects.flatMap((object) => (object?.metadata?.name ? [object] : []));
  }

  /** Installs or upgrades. It waits for hooks and for nothing else. */
  async install(installation: Installation, runHooks: boolean): Promise<void> {
    const { chart, values, hasSecrets = false } = installation;
    const args = [
      ...["upgrade", "--install", "--create-namespace", "--reset-values", "--values=-", this.#timeout],
      // The file wins over whatever else has changed the release's objects.
      ...["--server-side=true", "--force-conflicts"],
      `--labels=${LABEL.managed}=true,${LABEL.chart}=${chartLabelOf(chart)},${LABEL.secretValues}=${hasSecrets}`,
      ...(runHooks ? [] : ["--no-hooks"]),
      ...(installation.takesOver ? ["--take-ownership"] : []),
    ];
    await this.#run(args, installation, chart.path, printYaml(values));
  }

  async uninstall(release: ReleaseId, runHooks: boolean): Promise<void> {
    await this.#run(["uninstall", "--ignore-not-found", this.#timeout, ...(runHooks ? [] : ["--no-hooks"])], release);
  }

  /** Helm refuses a release whose last operation never ended. Without that revision's record, it carries on. */
  async forgetRevision({ name, namespace, revision }: Installed): Promise<void> {
    await this.#options.api.remove(`/api/v1/namespaces/${namespace}/secrets/sh.helm.release.v1.${name}.v${revision}`);
  }

  get #timeout(): string {
    return `--timeout=${Math.max(this.#options.timeoutSeconds, 1)}s`;
  }

  async #run(args: readonly string[], { name, namespace }: ReleaseId, chart?: string, input = ""): Promise<string> {
    const { program, api, folder, signal } = this.#options;
    const kubeconfig = JSON.stringify(await kubeconfigFor("keelson", api.access));
    return withSecretFiles(folder, [kubeconfig], async ([KUBECONFIG]) => {
      const env = { HOME: folder, KUBECONFIG };
      const operands = [name, ...(chart ? [chart] : []), `--namespace=${namespace}`];
      const options = {
        env,
        extendEnv: false,
        input,
        reject: false,
        cancelSignal: signal,
        forceKillAfterDelay: 30_000,
      };
      const { failed, stdout, stderr } = await execa(program, [...args, ...operands], options);
      signal?.throwIfAborted();

      if (failed)
        throw new KeelsonError(
          `helm ${args[0]} of ${name} failed: ${reasonIn(stderr)}`,
          "Remove the cause, and run `keelson up` again.",
        );
      return stdout;
    });
  }
}
