import { execa } from "execa";
import { parseAllDocuments } from "yaml";
import { LABEL } from "../cluster/names.js";
import type { ChartValues } from "../config/schema/chart-values.js";
import { failure } from "../errors.js";
import { printYaml } from "../format/yaml.js";
import type { LocalChart } from "./charts.js";
import {
  contentsOf,
  type Installed,
  type ReleaseContents,
  type ReleaseId,
  type ReleaseRecord,
} from "./helm-releases.js";
import { withKubeconfig } from "./kubeconfig.js";
import type { KubernetesApi, KubernetesObject } from "./kubernetes.js";
import { proxyVariables } from "./proxy.js";

export interface Installation extends ReleaseId {
  readonly chart: LocalChart;
  readonly values: ChartValues;
  /** Whether to adopt existing objects, which Talos may have created from an inline manifest. */
  readonly takesOver?: boolean;
  readonly hasSecrets?: boolean;
  /** Whether the release belongs to one of the optional add-ons. */
  readonly own?: boolean;
  /** Whether an earlier attempt has installed the chart's `crds` directory. */
  readonly hasCrds?: boolean;
}

export interface HelmOptions {
  readonly program: string;
  readonly api: KubernetesApi;
  /** Helm's home directory, so that the user's own Helm configuration has no effect. */
  readonly folder: string;
  readonly timeoutSeconds: number;
  readonly signal?: AbortSignal;
}

/** A label's value has at most 63 characters. */
export const chartLabelOf = ({ digest }: LocalChart): string => digest.slice(0, 40);

/** Renders a release without a cluster, and fails if its chart rejects the values. */
export async function renderRelease(
  program: string,
  { name, namespace, chart, values }: Installation,
  kubernetes: string,
  signal?: AbortSignal,
  flags: readonly string[] = [],
): Promise<string> {
  const args = ["template", name, chart.path, `--namespace=${namespace}`, `--kube-version=${kubernetes}`, "--values=-"];
  const options = { env: { KUBECONFIG: "/dev/null" }, extendEnv: false, reject: false, cancelSignal: signal };
  const { failed, stdout, stderr } = await execa(program, [...args, ...flags], {
    ...options,
    input: printYaml(values),
  });
  signal?.throwIfAborted();
  if (failed)
    throw failure(
      "tool-failed",
      `The chart of ${name} rejects its values: ${reasonIn(stderr)}`,
      "Fix the chart's `values` in the cluster file.",
    );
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

  /** Installs or upgrades a release. Helm waits for its hooks and for nothing else. */
  async install(installation: Installation, runHooks: boolean): Promise<ReleaseContents> {
    return this.#upgrade(installation, runHooks ? [] : ["--no-hooks"]);
  }

  /** The objects in the chart's `crds` directory. */
  async crds({ chart }: Installation): Promise<KubernetesObject[]> {
    const text = await this.#run(["show", "crds"], { name: chart.path, namespace: "default" });
    return parseAllDocuments(text).flatMap((document) => (document.toJS() as KubernetesObject | null) ?? []);
  }

  /** What `install` would put into the cluster. The chart can look objects up, and nothing changes. */
  preview(installation: Installation): Promise<ReleaseContents> {
    return this.#upgrade(installation, ["--dry-run=server", "--take-ownership"]);
  }

  async #upgrade(installation: Installation, flags: readonly string[]): Promise<ReleaseContents> {
    const { chart, values, hasSecrets = false, own = false } = installation;
    const args = [
      ...["upgrade", "--install", "--create-namespace", "--reset-values", "--values=-", "--output=json", this.#timeout],
      // The cluster file wins over whatever else has changed the release's objects.
      ...["--server-side=true", "--force-conflicts"],
      `--labels=${LABEL.managed}=true,${LABEL.chart}=${chartLabelOf(chart)},${LABEL.secretValues}=${hasSecrets},${LABEL.own}=${own}`,
      ...(installation.takesOver ? ["--take-ownership"] : []),
      ...(installation.hasCrds ? ["--skip-crds"] : []),
      ...flags,
    ];
    return contentsOf(JSON.parse(await this.#run(args, installation, chart.path, printYaml(values))) as ReleaseRecord);
  }

  async uninstall(release: ReleaseId, runHooks: boolean): Promise<void> {
    await this.#run(["uninstall", "--ignore-not-found", this.#timeout, ...(runHooks ? [] : ["--no-hooks"])], release);
  }

  /** Deletes the record of an unfinished revision. Helm refuses to upgrade a release while a revision is pending. */
  async forgetRevision({ name, namespace, revision }: Installed): Promise<void> {
    await this.#options.api.remove(`/api/v1/namespaces/${namespace}/secrets/sh.helm.release.v1.${name}.v${revision}`);
  }

  get #timeout(): string {
    return `--timeout=${Math.max(this.#options.timeoutSeconds, 1)}s`;
  }

  async #run(args: readonly string[], { name, namespace }: ReleaseId, chart?: string, input = ""): Promise<string> {
    const { program, api, folder, signal } = this.#options;
    return withKubeconfig(folder, api.access, async (KUBECONFIG) => {
      const env = { ...proxyVariables(process.env), HOME: folder, KUBECONFIG };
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
        throw failure(
          "tool-failed",
          `helm ${args[0]} of ${name} failed: ${reasonIn(stderr)}`,
          `Fix what Helm reports in the chart, its values or the cluster, then run the command again. \`kubectl get events --namespace ${namespace}\` may show more.`,
        );
      return stdout;
    });
  }
}
