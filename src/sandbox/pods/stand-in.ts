import { isCore } from "../../cluster/addons/release.js";
import { describeObject } from "../../kubernetes/manifests/objects.js";
import { ApiError, type KubernetesObject } from "../../tools/kubernetes.js";
import { finishDeletions } from "./finalizers.js";
import { withPlaceholders } from "./placeholders.js";
import { callsServer, standInForServers } from "./servers.js";
import type { Surroundings } from "./surroundings.js";

/** The step that reports the objects which a sandbox cannot judge. */
export const UNSERVED_OBJECTS = { id: "unserved-objects", title: "Apply the objects that need a running pod" };

const NO_DEFAULT_ACCOUNT = /error looking up service account ([^/\s]+)\/default:/g;

/** Does what the cluster's pods and controllers would have done by now. It acts only when called, and starts nothing. */
export class PodStandIn {
  readonly surroundings: Surroundings;
  readonly #notified = new Set<string>();
  #turn: Promise<void> = Promise.resolve();

  constructor(surroundings: Surroundings) {
    this.surroundings = surroundings;
  }

  /** The core charts have no conversion webhook, no APIService and no finalizer. */
  get #hasMoreThanCore(): boolean {
    const { releases, manifests } = this.surroundings.cluster;
    return manifests.length > 0 || !releases.every(isCore);
  }

  /** Catches up with what happened since the last command, such as a `kubectl delete` or a killed `up`. */
  catchUp(): Promise<void> {
    return this.#hasMoreThanCore ? this.afterDeleting() : this.#serve([]);
  }

  async afterApplying(objects: readonly KubernetesObject[] = []): Promise<void> {
    if (this.#hasMoreThanCore || objects.some(callsServer)) await this.#serve(objects);
  }

  /** The quick part of `afterApplying`, which does not read the CRDs. */
  switchWebhooks(): Promise<void> {
    return this.#serve([], true);
  }

  async afterDeleting(hooked = false): Promise<void> {
    const { session } = this.surroundings;
    await this.#serve([]);
    for (const sentence of await finishDeletions(this.surroundings, hooked)) {
      if (!this.#notified.has(sentence)) session.run.notify(sentence);
      this.#notified.add(sentence);
    }
  }

  /** kube-controller-manager gives each namespace a ServiceAccount. Says whether a Pod was refused for want of one. */
  async createDefaultAccounts(refusal: string): Promise<boolean> {
    const { api, stoodIn } = this.surroundings;
    const namespaces = new Set([...refusal.matchAll(NO_DEFAULT_ACCOUNT)].map(([, namespace = ""]) => namespace));
    for (const namespace of namespaces) {
      await api
        .create(`/api/v1/namespaces/${namespace}/serviceaccounts`, { metadata: { name: "default" } })
        .catch((error: unknown) => {
          if (!(error instanceof ApiError && error.status === 409)) throw error;
        });
      stoodIn.add("account", namespace);
    }
    return namespaces.size > 0;
  }

  /** An object that a placeholder has accepted was not tried. */
  async omitUnjudged(objects: readonly KubernetesObject[]): Promise<void> {
    const { api, session } = this.surroundings;
    for (const { kind = "", metadata } of await withPlaceholders(api, objects))
      session.run.omit(
        `No pod runs that could serve ${describeObject({ kind, metadata })}: a CRD without a schema has accepted it`,
        UNSERVED_OBJECTS,
      );
  }

  /** A manifest's objects are applied side by side, so the calls take turns. */
  #serve(applied: readonly KubernetesObject[], webhooksOnly = !this.#hasMoreThanCore): Promise<void> {
    const serve = (): Promise<void> => standInForServers(this.surroundings, applied, webhooksOnly);
    this.#turn = this.#turn.then(serve, serve);
    return this.#turn;
  }
}
