import { join } from "node:path";
import { pending, waitFor } from "../../engine/wait-for.js";
import { failure, KeelsonError } from "../../errors.js";
import type { Helm, Installation } from "../../tools/helm.js";
import {
  type Installed,
  installedReleases,
  liveRevisions,
  newestRevisions,
  type ReleaseContents,
  type ReleaseId,
} from "../../tools/helm-releases.js";
import { isWebhookOutage, type KubernetesApi, type KubernetesObject, type Tolerance } from "../../tools/kubernetes.js";
import { explainTrouble } from "../../tools/workloads.js";
import { listOf } from "../../words.js";
import { describeObject } from "../manifests/objects.js";
import type { AddonContext, DesiredRelease } from "./context.js";
import { deleteImmutableObjects } from "./immutable-objects.js";
import { findRelease, isSameRelease } from "./release-address.js";

const WEBHOOK_ATTEMPTS = 8;

/** Helm replaces a hook's object each time it runs the hook, and a pod may already use the password or the volume. */
function refuseToRepeatHooks(failed: Installed, outage: KeelsonError): void {
  const hooks = failed.contents().hooks.filter(({ kind, metadata }) => {
    const holdsData = kind === "Secret" || kind === "PersistentVolumeClaim";
    return holdsData && /install|upgrade/i.test(metadata.annotations?.["helm.sh/hook"] ?? "");
  });
  if (hooks.length === 0) return;
  const names = hooks.map(({ kind = "", metadata }) => describeObject({ kind, metadata }));
  throw failure(
    outage.code,
    outage.message,
    `Keelson has not tried again, because the chart's hooks would replace ${listOf(names)}. Once the webhook answers, run \`keelson up\` again, which upgrades the release.`,
  );
}

/** The releases in a running cluster, as they were when the connection was made. */
export class LiveReleases {
  readonly api: KubernetesApi;
  readonly helm: Helm;
  readonly installed: readonly Installed[];
  /** The name by which the cluster's own pods reach the API. */
  readonly apiHost: string;
  readonly #context: AddonContext;
  readonly #revisions: readonly Installed[];

  private constructor(context: AddonContext, api: KubernetesApi, helm: Helm, revisions: Installed[], apiHost: string) {
    this.#context = context;
    this.#revisions = revisions;
    this.api = api;
    this.helm = helm;
    this.installed = newestRevisions(revisions);
    this.apiHost = apiHost;
  }

  static async connect(context: AddonContext, tolerance?: Tolerance): Promise<LiveReleases> {
    const { world, workFolder, run, timeoutSeconds } = context.session;
    const { api: direct, internal } = (await context.platform.connect()) ?? {};
    const api = tolerance ? direct?.tolerating(tolerance) : direct;
    if (!api || !internal) throw failure("api-unreachable", "The control plane has published no credentials");
    const revisions = await liveRevisions(api);
    const program = await world.toolchain.find("helm");
    const options = { program, api, folder: join(workFolder, ".helm"), timeoutSeconds, signal: run.signal };
    const helm = await world.workloads.helm(context, options);
    return new LiveReleases(context, api, helm, revisions, internal.host);
  }

  find(release: ReleaseId): Installed | undefined {
    return findRelease(this.installed, release);
  }

  /** The revision that last succeeded. Later ones may have failed. */
  lastDeployed(release: ReleaseId): Installed | undefined {
    return this.#revisions.findLast((one) => isSameRelease(one, release) && one.status === "deployed");
  }

  /** After a failed upgrade, a release owns the objects of that revision and those of the last deployed one. */
  objectsOf(release: ReleaseId): KubernetesObject[] {
    return this.#revisions.filter((one) => isSameRelease(one, release)).flatMap((one) => one.contents().objects);
  }

  /** Clears what an interrupted run left. Until then, Helm refuses even to preview an upgrade of the release. */
  async recover(release: ReleaseId): Promise<void> {
    const installed = this.find(release);
    if (installed?.status.startsWith("pending")) await this.helm.forgetRevision(installed);
    if (installed?.status === "uninstalling")
      await this.helm.uninstall(installed, this.#context.session.world.workloads.runsHooks);
  }

  async install(desired: DesiredRelease): Promise<void> {
    const { api } = this;
    const { session, platform } = this.#context;
    const { run, world } = session;
    const { release } = desired;
    const installed = this.find(release);
    run.signal?.throwIfAborted();
    run.waiting(`Installing ${release.name}`);
    await deleteImmutableObjects(session, api, release);
    for (const crd of release.upgradesCrds ? await this.helm.crds(desired) : [])
      await api.apply(`/apis/apiextensions.k8s.io/v1/customresourcedefinitions/${crd.metadata.name}`, crd);
    const takesOver = await platform.handOver?.(api, release, installed);
    const { hooks } = await this.#installOnceServed(
      { ...desired, takesOver },
      world.workloads.runsHooks && !release.detachHooks,
    ).catch(async (error: unknown) => {
      if (!(error instanceof KeelsonError)) throw error;
      const trouble = await explainTrouble(api, release.namespace).catch(() => []);
      throw failure(error.code, [error.message, ...trouble].join("\n  "), error.hint);
    });
    for (const hook of release.detachHooks ? hooks : []) {
      const path = await api.pathOf(hook, release.namespace);
      if (path === undefined) continue;
      await api.remove(path);
      await api.apply(path, hook);
    }
    run.progress(`${installed ? "Upgraded" : "Installed"} ${release.name}`);
  }

  /**
   * A webhook is registered before its pod is ready, and may get its endpoints and its CA later still. Helm does not try
   * again by itself. The failed revision is forgotten, so that an installation stays one, and runs its hooks.
   */
  async #installOnceServed(installation: Installation, runHooks: boolean): Promise<ReleaseContents> {
    const { run, world, timeoutSeconds } = this.#context.session;
    const attempt = (hasCrds: boolean): Promise<ReleaseContents | KeelsonError> =>
      this.helm.install({ ...installation, hasCrds }, runHooks).catch((error: unknown) => {
        if (error instanceof KeelsonError && isWebhookOutage(error.message)) return error;
        throw error;
      });
    const first = await attempt(false);
    if (!(first instanceof KeelsonError)) return first;
    const before = this.find(installation);
    const seconds = Math.min(timeoutSeconds, world.workloads.webhookTimeoutSeconds);
    let outage = first;
    return waitFor(run, {
      seconds,
      intervalMs: (seconds * 1000) / WEBHOOK_ATTEMPTS,
      look: async () => {
        const newest = findRelease(await installedReleases(this.api), installation);
        const isOurs =
          newest?.status === "failed" && (before?.status !== "failed" || newest.revision > before.revision);
        if (isOurs && runHooks) refuseToRepeatHooks(newest, outage);
        if (outage === first)
          run.progress(`${installation.name} needs a webhook that does not answer yet, and is tried again`);
        if (isOurs) await this.helm.forgetRevision(newest);
        const answer = await attempt(isOurs);
        if (!(answer instanceof KeelsonError)) return answer;
        outage = answer;
        return pending(`${installation.name} is waiting for a webhook`);
      },
      onTimeout() {
        const hint =
          "If a chart or manifest serves that webhook, name it in this chart's `after`, and check that the webhook's Service selects its pods. Otherwise delete the webhook's configuration.";
        throw failure(outage.code, outage.message, hint);
      },
    });
  }

  async uninstall(installed: Installed): Promise<void> {
    const { run, world } = this.#context.session;
    await this.helm.uninstall(installed, world.workloads.runsHooks);
    run.progress(`Uninstalled ${installed.name}`);
  }
}
