import { isDeepStrictEqual } from "node:util";
import type { Verdict } from "../routes.js";
import type { Configuration } from "../settings.js";
import type { Api } from "./api.js";
import type { Ingress, Service } from "./objects.js";

/** The API server keeps an Event for an hour. */
const REPEAT = 30 * 60_000;

/** Writes each Service's status and Events. */
export class Announcer {
  readonly #api: Api;
  readonly #configuration: Configuration;
  readonly #said = new Map<string, number>();
  /** Those whose status is written, and has yet to come back through the watch. */
  readonly #written = new WeakMap<Service, readonly Ingress[]>();

  constructor(api: Api, configuration: Configuration) {
    this.#api = api;
    this.#configuration = configuration;
  }

  /** One Service's failure does not stop the others'. */
  async announce(verdicts: readonly Verdict[]): Promise<void> {
    for (const [key, at] of this.#said) if (performance.now() - at > REPEAT) this.#said.delete(key);
    const failures: unknown[] = [];
    for (const verdict of verdicts) await this.#announce(verdict).catch((error: unknown) => failures.push(error));
    if (failures.length > 0) throw failures[0];
  }

  async #announce({ service, served, refusals, warnings }: Verdict): Promise<void> {
    const { namespace, name, uid } = service;
    const base = `/api/v1/namespaces/${encodeURIComponent(namespace)}`;
    // With `Proxy`, pods too go through the edge, and get the PROXY header that their backend expects.
    const ingress =
      served.length > 0 ? [{ ip: this.#configuration.publicAddress, ipMode: "Proxy", ports: served }] : [];
    if (!isDeepStrictEqual(this.#written.get(service) ?? service.ingress, ingress)) {
      const patch = { metadata: { uid }, status: { loadBalancer: { ingress } } };
      await this.#api.call("PATCH", `${base}/services/${encodeURIComponent(name)}/status`, patch);
      this.#written.set(service, ingress);
    }
    for (const { reason, message } of [...refusals, ...warnings]) {
      if (this.#said.has(uid + message)) continue;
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
      this.#said.set(uid + message, performance.now());
    }
  }
}
