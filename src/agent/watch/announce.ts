import { isDeepStrictEqual } from "node:util";
import type { Verdict } from "../routes.js";
import type { Configuration, Ingress } from "../settings.js";
import type { Api } from "./api.js";
import type { Service } from "./objects.js";

/** How often an Event is repeated. The API server deletes Events after an hour. */
const EVENT_REPEAT_MS = 30 * 60_000;

/** Writes each Service's status and Events. */
export class Announcer {
  readonly #api: Api;
  readonly #configuration: Configuration;
  readonly #emitted = new Map<string, number>();
  /** The statuses that have been written, but have not come back through the watch yet. */
  readonly #written = new WeakMap<Service, readonly Ingress[]>();

  constructor(api: Api, configuration: Configuration) {
    this.#api = api;
    this.#configuration = configuration;
  }

  /** A failure to update one Service does not stop the updates of the others. */
  async announce(verdicts: readonly Verdict[]): Promise<void> {
    for (const [key, at] of this.#emitted) if (performance.now() - at > EVENT_REPEAT_MS) this.#emitted.delete(key);
    const failures: unknown[] = [];
    for (const verdict of verdicts) await this.#announce(verdict).catch((error: unknown) => failures.push(error));
    if (failures.length > 0) throw failures[0];
  }

  async #announce({ service, served, refusals, warnings }: Verdict): Promise<void> {
    const { namespace, name, uid } = service;
    const base = `/api/v1/namespaces/${encodeURIComponent(namespace)}`;
    // With `ipMode: Proxy`, traffic from pods also passes the edge, and gets the PROXY header that backends expect.
    const ingress =
      served.length > 0 ? [{ ip: this.#configuration.publicAddress, ipMode: "Proxy", ports: served }] : [];
    if (!isDeepStrictEqual(this.#written.get(service) ?? service.ingress, ingress)) {
      const patch = { metadata: { uid }, status: { loadBalancer: { ingress } } };
      await this.#api.call("PATCH", `${base}/services/${encodeURIComponent(name)}/status`, patch);
      this.#written.set(service, ingress);
    }
    for (const { reason, message } of [...refusals, ...warnings]) {
      if (this.#emitted.has(uid + message)) continue;
      const now = new Date().toISOString();
      await this.#api.call("POST", `${base}/events`, {
        metadata: { generateName: `${name}.` },
        involvedObject: { apiVersion: "v1", kind: "Service", namespace, name, uid },
        source: { component: this.#configuration.className },
        type: "Warning",
        reason,
        message,
        count: 1,
        firstTimestamp: now,
        lastTimestamp: now,
      });
      this.#emitted.set(uid + message, performance.now());
    }
  }
}
