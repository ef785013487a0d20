import { isCore } from "../../cluster/addons/release.js";
import type { ChartValues } from "../../config/schema/chart-values.js";
import { isFailure } from "../../errors.js";
import { findRelease } from "../../kubernetes/addons/release-address.js";
import { Helm, type HelmOptions, type Installation } from "../../tools/helm.js";
import { installedReleases, type ReleaseContents, type ReleaseId } from "../../tools/helm-releases.js";
import { groupOf } from "../../tools/kubernetes-resources.js";
import { podMayServe } from "./groups.js";
import { forOlderApi, valuesAsGiven } from "./older-api.js";
import { applyHookCrds, CRDS, createPlaceholders, isPlaceholder } from "./placeholders.js";
import type { PodStandIn } from "./stand-in.js";
import { patch } from "./surroundings.js";

// Helm's errors have no codes.
const UNKNOWN_KIND = /no matches for kind "([^"]+)" in version "([^"]+)"/g;
const FOREIGN_CRD = /CustomResourceDefinition "([^"]+)" in namespace "" exists and cannot be imported/;

/** The real Helm, with the stand-in for pods acting after each of its changes. */
export class HelmWithoutPods extends Helm {
  readonly #standIn: PodStandIn;

  constructor(options: HelmOptions, standIn: PodStandIn) {
    super(options);
    this.#standIn = standIn;
  }

  override async values(release: ReleaseId): Promise<ChartValues> {
    return valuesAsGiven(await super.values(release));
  }

  override async install(given: Installation, runHooks: boolean): Promise<ReleaseContents> {
    const standIn = this.#standIn;
    const installation = await forOlderApi(standIn.surroundings, given);
    const contents = await this.#repairing(installation, () => super.install(installation, runHooks)).catch(
      async (error: unknown) => {
        // The pods of a failed release start too, so its own webhook would answer the next attempt.
        if (isFailure(error, "tool-failed")) await standIn.afterApplying();
        throw error;
      },
    );
    await applyHookCrds(standIn.surroundings, contents.hooks);
    await standIn.afterApplying([...contents.objects, ...contents.hooks]);
    if (isCore(installation)) return contents;
    // An upgrade deletes the objects that the chart no longer has.
    if (contents.revision > 1) await standIn.afterDeleting();
    await standIn.omitUnjudged(contents.objects);
    return contents;
  }

  override async preview(given: Installation): Promise<ReleaseContents> {
    const installation = await forOlderApi(this.#standIn.surroundings, given);
    return this.#repairing(installation, () => super.preview(installation));
  }

  override async uninstall(release: ReleaseId, runHooks: boolean): Promise<void> {
    const installed = findRelease(await installedReleases(this.#standIn.surroundings.api), release);
    const hooks = installed?.contents().hooks ?? [];
    await super.uninstall(release, runHooks);
    await this.#standIn.afterDeleting(
      hooks.some(({ metadata }) => /-delete/.test(metadata.annotations?.["helm.sh/hook"] ?? "")),
    );
  }

  /** Runs Helm again for as long as it fails in a new way that only the lack of pods explains. */
  async #repairing(release: ReleaseId, work: () => Promise<ReleaseContents>): Promise<ReleaseContents> {
    for (let previous = ""; ; ) {
      try {
        return await work();
      } catch (error) {
        if (!isFailure(error, "tool-failed") || error.message === previous) throw error;
        previous = error.message;
        const isRepaired =
          (await this.#defineKinds(previous)) ||
          (await this.#handOverPlaceholder(previous, release)) ||
          (await this.#standIn.createDefaultAccounts(previous));
        if (!isRepaired) throw error;
      }
    }
  }

  /** The kinds that no pod could serve are left, so that Helm's next failure names those alone. */
  async #defineKinds(message: string): Promise<boolean> {
    const { surroundings } = this.#standIn;
    const kinds = [...message.matchAll(UNKNOWN_KIND)].map(([, kind = "", apiVersion = ""]) => ({ kind, apiVersion }));
    const served = new Set<string>();
    for (const group of new Set(kinds.map(groupOf))) if (await podMayServe(surroundings, group)) served.add(group);
    return createPlaceholders(
      surroundings,
      kinds.filter((kind) => served.has(groupOf(kind))),
    );
  }

  /** A chart that was left out of an earlier run may bring the real CRD. */
  async #handOverPlaceholder(message: string, { name, namespace }: ReleaseId): Promise<boolean> {
    const { api } = this.#standIn.surroundings;
    const [, crdName] = FOREIGN_CRD.exec(message) ?? [];
    const crd = crdName && (await api.get(`${CRDS}/${crdName}`));
    if (!crd || !isPlaceholder(crd)) return false;
    const labels = { "app.kubernetes.io/managed-by": "Helm" };
    const annotations = { "meta.helm.sh/release-name": name, "meta.helm.sh/release-namespace": namespace };
    await patch(api, `${CRDS}/${crdName}`, { metadata: { labels, annotations } });
    return true;
  }
}
