import type { ManifestObject } from "../cluster/addons/manifests.js";
import { CORE_DNS, named, type Release } from "../cluster/addons/release.js";
import type { Cluster } from "../cluster/model.js";
import { notJudged, type Verdict } from "../engine/health.js";
import type { Session } from "../engine/session.js";
import { chartScratch, type ObtainedCharts } from "../kubernetes/addons/obtain.js";
import { findRelease } from "../kubernetes/addons/release-address.js";
import type { Manifests } from "../kubernetes/manifests/manifests.js";
import { applyObject, Refusal } from "../kubernetes/manifests/objects.js";
import { type ClusterWorld, type HelmContext, Workloads } from "../kubernetes/workloads.js";
import { AwsContext } from "../targets/aws/context.js";
import type { Helm, HelmOptions } from "../tools/helm.js";
import { installedReleases } from "../tools/helm-releases.js";
import type { KubernetesApi } from "../tools/kubernetes.js";
import { listOf } from "../words.js";
import { ManifestsWithoutPods } from "./manifests.js";
import { obtainAvailableCharts } from "./missing-charts.js";
import { refuseWithoutDns, refuseWithoutStorage } from "./never-ready.js";
import { HelmWithoutPods } from "./pods/helm.js";
import { PodStandIn } from "./pods/stand-in.js";
import { StoodIn } from "./pods/stood-in.js";

/** A chart's pods cannot pull their images in a sandbox, so no hook would finish and no workload would become ready. */
export class WorkloadsWithoutPods extends Workloads {
  override readonly runsHooks = false;
  override readonly webhookTimeoutSeconds = 2;
  readonly stoodIn = new StoodIn();
  readonly #standIns = new WeakMap<Session, PodStandIn>();

  override async helm(context: HelmContext, options: HelmOptions): Promise<Helm> {
    const { session, cluster, charts } = context;
    const leftOut = cluster.releases.filter(({ name }) => !charts.found.has(name));
    const standIn = new PodStandIn({ session, cluster, charts, leftOut, api: options.api, stoodIn: this.stoodIn });
    if (!this.#standIns.has(session)) await standIn.catchUp();
    this.#standIns.set(session, standIn);
    return new HelmWithoutPods(options, standIn);
  }

  /** `down` fetches no charts and needs no Helm, so there a release that is not installed counts as left out. */
  async #standInOf(session: Session, api: KubernetesApi): Promise<PodStandIn> {
    const known = this.#standIns.get(session);
    if (known) return known;
    const [cluster, installed] = [session.desired, await installedReleases(api)];
    const leftOut = cluster.releases.filter((release) => !findRelease(installed, release));
    return new PodStandIn({ session, cluster, charts: { found: new Map() }, leftOut, api, stoodIn: this.stoodIn });
  }

  override manifests(session: Session, cluster: Cluster): Manifests {
    return new ManifestsWithoutPods(session, cluster, (api) => this.#standInOf(session, api));
  }

  /** Waits for nothing, but refuses what would never become ready for real. */
  override async awaitReleases(session: Session, api: KubernetesApi, releases: readonly Release[]): Promise<void> {
    const installed = await installedReleases(api);
    for (const release of releases) {
      const objects = findRelease(installed, release)?.contents().objects ?? [];
      if (await lacksDns(session)) refuseWithoutDns(release.name, objects);
      await refuseWithoutStorage(api, release.name, objects);
    }
  }

  override async awaitDeletion(
    session: Session,
    api: KubernetesApi,
    paths: readonly string[],
  ): Promise<readonly string[]> {
    const left = await super.awaitDeletion(session, api, paths, 0);
    if (left.length === 0) return left;
    await (await this.#standInOf(session, api)).afterDeleting();
    return super.awaitDeletion(session, api, paths, 0);
  }

  /** An object whose kind only a running pod could serve was left out, and is not missed. */
  protected override async missingObjects(api: KubernetesApi, cluster: Cluster): Promise<ManifestObject[]> {
    const missing: ManifestObject[] = [];
    for (const object of await super.missingObjects(api, cluster)) {
      const answer = await applyObject(api, object, true);
      if (!(answer instanceof Refusal && answer.awaits === "kind")) missing.push(object);
    }
    return missing;
  }

  override judgeIngress(): Promise<Verdict> {
    return Promise.resolve(notJudged("No controller runs in a sandbox to give out addresses and certificates"));
  }

  protected override rolloutFaults(): Promise<string[]> {
    return Promise.resolve([]);
  }
}

/** Names what the operations in a sandbox's world have so far done in place of pods. */
export function podStandIns({ workloads }: ClusterWorld): string[] {
  return workloads instanceof WorkloadsWithoutPods ? workloads.stoodIn.sentences : [];
}

/** Only EKS starts without CoreDNS. */
async function lacksDns(session: Session): Promise<boolean> {
  if (session.desired.distribution !== "eks") return false;
  const { services } = new AwsContext(session as AwsContext["session"]);
  return !named(await services.eks.addons(), CORE_DNS);
}

/** Also skips the charts that cannot be fetched, so that a rehearsal works offline. */
export class SandboxWorkloads extends WorkloadsWithoutPods {
  readonly #onLeftOut: ((releases: readonly string[]) => Promise<void>) | undefined;

  constructor(onLeftOut?: (releases: readonly string[]) => Promise<void>) {
    super();
    this.#onLeftOut = onLeftOut;
  }

  override async obtainCharts(session: Session, releases: readonly Release[]): Promise<ObtainedCharts> {
    const charts = await obtainAvailableCharts(session, releases, await chartScratch(session));
    await this.#onLeftOut?.(releases.flatMap(({ name }) => (charts.found.has(name) ? [] : name)));
    return charts;
  }

  /** A release that is not installed counts as a fault, unless its chart cannot be fetched. */
  override async judge(session: Session, api: KubernetesApi, otherFaults: readonly string[]): Promise<Verdict> {
    const { releases } = session.desired;
    const installed = await installedReleases(api);
    const absent = releases.filter((release) => !findRelease(installed, release));
    const { found } = await obtainAvailableCharts(session, absent);
    const skipped = absent.filter(({ name }) => !found.has(name));
    const expected = releases.filter((release) => !skipped.includes(release));
    const verdict = await super.judge(session, api, otherFaults, expected);
    if (verdict.status !== "healthy" || skipped.length === 0) return verdict;
    return notJudged(`Not installed: ${listOf(skipped.map(({ name }) => name))}`);
  }
}
