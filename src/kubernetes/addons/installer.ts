import { join } from "node:path";
import { RELEASE, type Release } from "../../cluster/addons/release.js";
import type { Session } from "../../engine/session.js";
import { KeelsonError } from "../../errors.js";
import { Helm } from "../../tools/helm.js";
import { type Installed, installedReleases, type ReleaseContents } from "../../tools/helm-releases.js";
import type { KubernetesApi } from "../../tools/kubernetes.js";
import { explainTrouble } from "../../tools/workloads.js";
import { disownTalos, makeWayFor } from "./adjustments.js";
import { addressOf, type Wanted } from "./compare.js";

/** Where no chart's pod can start, no hook would end and no workload become ready. */
export const runsPods = ({ world }: Session): boolean => world.machines.lacking.images === undefined;

/** The cluster as Helm sees it, and one release's way in and out. */
export class Installer {
  readonly api: KubernetesApi;
  readonly helm: Helm;
  /** As of the connection. */
  readonly installed: readonly Installed[];
  readonly apiHost: string;
  readonly #session: Session;

  private constructor(
    session: Session,
    api: KubernetesApi,
    helm: Helm,
    installed: readonly Installed[],
    apiHost: string,
  ) {
    this.#session = session;
    this.api = api;
    this.helm = helm;
    this.installed = installed;
    this.apiHost = apiHost;
  }

  static async connect(session: Session, timeoutSeconds: number): Promise<Installer> {
    const { world, workFolder, run } = session;
    const { api, internal } = (await session.connection()) ?? {};
    if (!api || !internal) throw new KeelsonError("The control plane has published no credentials");
    const installed = await installedReleases(api);
    const program = await world.toolchain.find("helm");
    const helm = new Helm({ program, api, folder: join(workFolder, ".helm"), timeoutSeconds, signal: run.signal });
    return new Installer(session, api, helm, installed, internal.host);
  }

  find(release: Release): Installed | undefined {
    return this.installed.find((one) => addressOf(one) === addressOf(release));
  }

  async install({ release, chart, values }: Wanted): Promise<void> {
    const { api, helm } = this;
    const { run, written } = this.#session;
    const installed = this.find(release);
    run.signal?.throwIfAborted();
    run.emit({ type: "waiting", message: `Installing ${release.name}` });
    if (installed?.status.startsWith("pending")) await helm.forgetRevision(installed);
    if (installed?.status === "uninstalling") await helm.uninstall(installed, runsPods(this.#session));
    await makeWayFor(api, release);
    // Also without `install: inline`, which the file may have had before.
    const takesOver =
      written.distribution === "talos" && [RELEASE.cilium, RELEASE.addresses].some((name) => name === release.name);
    if (takesOver && installed?.status === "deployed")
      await disownTalos(api, installed.contents().objects, release.namespace);
    let contents: ReleaseContents;
    try {
      const hasSecrets = (release.secrets?.length ?? 0) > 0;
      contents = await helm.install(
        { ...release, chart, values, takesOver, hasSecrets },
        runsPods(this.#session) && !release.detachHooks,
      );
    } catch (error) {
      if (!(error instanceof KeelsonError)) throw error;
      const trouble = await explainTrouble(api, release.namespace).catch(() => []);
      throw new KeelsonError([error.message, ...trouble].join("\n  "), error.hint);
    }
    for (const hook of release.detachHooks ? contents.hooks : []) {
      const path = await api.pathOf(hook, release.namespace);
      if (path === undefined) continue;
      await api.remove(path);
      await api.apply(path, hook);
    }
    run.emit({ type: "progress", message: `${installed ? "Upgraded" : "Installed"} ${release.name}` });
  }

  async uninstall(installed: Installed): Promise<void> {
    await this.helm.uninstall(installed, runsPods(this.#session));
    this.#session.run.emit({ type: "progress", message: `Uninstalled ${installed.name}` });
  }
}
