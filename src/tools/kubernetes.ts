import { X509Certificate } from "node:crypto";
import { request } from "node:https";
import { text } from "node:stream/consumers";
import type { TLSSocket } from "node:tls";
import { parse } from "yaml";
import { failure, isFailure, KeelsonError } from "../errors.js";
import { poll } from "./poll.js";

/** Seconds of silence after which a request fails. */
const PATIENCE = 15;

/** Certificates and the key are PEM text. */
export type Credentials =
  | { readonly ca: string; readonly cert: string; readonly key: string; readonly token?: undefined }
  | { readonly ca: string; readonly cert?: undefined; readonly key?: undefined; readonly token: () => Promise<string> };

export interface Address {
  readonly host: string;
  readonly port: number;
}

/** An API server, and how to be its administrator. */
export interface ApiAccess {
  /** Where to connect. */
  readonly address: Address;
  /** The name that its certificate must hold. */
  readonly serverName: string;
  readonly credentials: Credentials;
}

type Strings = Readonly<Record<string, string>>;

export interface KubernetesObject {
  readonly apiVersion?: string;
  readonly kind?: string;
  readonly metadata: {
    readonly name: string;
    readonly namespace?: string;
    readonly labels?: Strings;
    readonly annotations?: Strings;
    readonly generation?: number;
    readonly resourceVersion?: string;
    readonly creationTimestamp?: string;
    readonly deletionTimestamp?: string;
    readonly uid?: string;
    readonly managedFields?: readonly { readonly manager?: string }[];
    readonly ownerReferences?: readonly { readonly kind: string; readonly name: string }[];
  };
}

export interface Condition {
  readonly type: string;
  readonly status: string;
  readonly message?: string;
}

export interface Node extends KubernetesObject {
  readonly spec?: {
    readonly podCIDR?: string;
    readonly providerID?: string;
    readonly unschedulable?: boolean;
    readonly taints?: readonly { readonly key: string; readonly value?: string; readonly effect: string }[];
  };
  readonly status?: {
    readonly conditions?: readonly Condition[];
    readonly nodeInfo?: { readonly kubeletVersion?: string };
  };
}

interface Kinds {
  readonly resources: readonly { readonly name: string; readonly kind: string; readonly namespaced: boolean }[];
}

interface Answer {
  readonly found: boolean;
  readonly body: string;
  readonly serverExpiry: Date;
}

/** The credentials in a kubeconfig that kubeadm wrote. */
export function credentialsOf(kubeconfig: string): Credentials {
  type Fields = Record<string, string | undefined>;
  const config = Object(parse(kubeconfig, { logLevel: "silent" })) as {
    clusters?: { cluster?: Fields }[];
    users?: { user?: Fields }[];
  };
  const decode = (fields: Fields | undefined, name: string): string => {
    const encoded = fields?.[name];
    if (!encoded)
      throw new KeelsonError(`The admin kubeconfig has no ${name}`, "It is published anew every 30 minutes.");
    return Buffer.from(encoded, "base64").toString();
  };
  return {
    ca: decode(config.clusters?.[0]?.cluster, "certificate-authority-data"),
    cert: decode(config.users?.[0]?.user, "client-certificate-data"),
    key: decode(config.users?.[0]?.user, "client-key-data"),
  };
}

export function expiryOf(pem: string): Date {
  return new Date(new X509Certificate(pem).validTo);
}

/** The API server answered with an error status. A server error counts as an outage. */
export class ApiError extends KeelsonError {
  readonly status: number;
  /** The server's own explanation, which may be empty. */
  readonly reason: string;

  constructor(path: string, status: number, reason: string) {
    super(`The Kubernetes API answered ${path} with status ${status}${reason && `: ${reason}`}`, undefined, {
      code: status >= 500 ? "api-unreachable" : "api-refused",
    });
    this.status = status;
    this.reason = reason;
  }
}

/** How long an outage may last before a request fails. */
export interface Tolerance {
  readonly seconds: number;
  readonly signal?: AbortSignal | undefined;
}

export class KubernetesApi {
  readonly access: ApiAccess;
  readonly #tolerance: Tolerance | undefined;
  readonly #kinds = new Map<string, Promise<Kinds | undefined>>();

  /** With `tolerance`, every request that can safely be sent twice is sent again through an outage. */
  constructor(access: ApiAccess, tolerance?: Tolerance) {
    this.access = access;
    this.#tolerance = tolerance;
  }

  /** Forgets which kinds the server has, because a chart or a manifest may have added some. */
  forgetKinds(): void {
    this.#kinds.clear();
  }

  /** A client for the same server that rides out an outage. */
  tolerating(tolerance: Tolerance): KubernetesApi {
    return new KubernetesApi(this.access, tolerance);
  }

  /** Fails unless the server is ready. Gives the end of its serving certificate. */
  async probe(): Promise<Date> {
    return (await this.#send("GET", "/readyz")).serverExpiry;
  }

  nodes(): Promise<Node[]> {
    return this.list("/api/v1/nodes");
  }

  async list<T = KubernetesObject>(collection: string, query: Strings = {}): Promise<T[]> {
    const { body } = await this.#request("GET", `${collection}?${new URLSearchParams(query)}`);
    return (JSON.parse(body) as { items: T[] }).items;
  }

  /** Nothing when it does not exist. */
  async get<T = KubernetesObject>(path: string): Promise<T | undefined> {
    const { found, body } = await this.#request("GET", path, undefined, true);
    return found ? (JSON.parse(body) as T) : undefined;
  }

  /** What is not JSON, such as a pod's log. */
  async text(path: string): Promise<string> {
    return (await this.#request("GET", path)).body;
  }

  /** Where an object is, or would be. Nothing when the server does not know its kind. */
  async pathOf(
    { apiVersion = "", kind, metadata }: KubernetesObject,
    defaultNamespace: string,
  ): Promise<string | undefined> {
    const base = `/${apiVersion.includes("/") ? "apis" : "api"}/${apiVersion}`;
    const known = this.#kinds.get(base) ?? this.get<Kinds>(base);
    this.#kinds.set(base, known);
    const resource = (await known)?.resources.find((one) => one.kind === kind && !one.name.includes("/"));
    const scope = resource?.namespaced ? `/namespaces/${metadata.namespace || defaultNamespace}` : "";
    return resource && `${base}${scope}/${resource.name}/${encodeURIComponent(metadata.name)}`;
  }

  async create<T = KubernetesObject>(collection: string, object: object): Promise<T> {
    return JSON.parse((await this.#request("POST", collection, object)).body) as T;
  }

  /** Server-side apply. */
  async apply(path: string, object: object, { manager = "keelson", dryRun = false } = {}): Promise<KubernetesObject> {
    const target = `${path}?fieldManager=${manager}&force=true${dryRun ? "&dryRun=All" : ""}`;
    return JSON.parse(
      (await this.#request("PATCH", target, object, false, "apply-patch+yaml")).body,
    ) as KubernetesObject;
  }

  /** A JSON merge patch: a list is replaced whole, and null removes. */
  async merge(path: string, patch: object): Promise<void> {
    await this.#request("PATCH", path, patch, false, "merge-patch+json");
  }

  /** Also removes what it owns. It need not exist. */
  async remove(path: string): Promise<void> {
    await this.#request("DELETE", `${path}?propagationPolicy=Background`, undefined, true);
  }

  async #request(method: string, path: string, object?: object, mayBeAbsent?: boolean, type?: string): Promise<Answer> {
    const send = (): Promise<Answer> => this.#send(method, path, object, mayBeAbsent, type);
    if (!this.#tolerance || method === "POST") return send();
    let outage: unknown;
    const attempt = (): Promise<Answer | undefined> =>
      send().catch((error: unknown) => {
        if (!isFailure(error, "api-unreachable")) throw error;
        outage = error;
        return undefined;
      });
    const { seconds, signal } = this.#tolerance;
    return (await poll(attempt, { milliseconds: seconds * 1000, interval: 1000, signal })) ?? Promise.reject(outage);
  }

  async #send(method: string, path: string, object?: object, mayBeAbsent = false, type = "json"): Promise<Answer> {
    const { address, serverName, credentials } = this.access;
    const { ca, cert, key, token } = credentials;
    const headers = {
      accept: "application/json, */*",
      "content-type": `application/${type}`,
      ...(token && { authorization: `Bearer ${await token()}` }),
    };
    const options = { ...address, ca, cert, key, servername: serverName, method, path, headers };
    return new Promise((resolve, reject) => {
      const unreachable = (error: Error): void =>
        reject(failure("api-unreachable", `Cannot reach ${serverName}: ${error.message}`));
      const outgoing = request({ ...options, agent: false, timeout: PATIENCE * 1000 }, (response) => {
        const serverExpiry = new Date((response.socket as TLSSocket).getPeerCertificate().valid_to);
        const status = response.statusCode ?? 500;
        text(response).then((body) => {
          if (status < 300 || (status === 404 && mayBeAbsent)) resolve({ found: status !== 404, body, serverExpiry });
          else reject(new ApiError(path, status, reasonIn(body)));
        }, unreachable);
      });
      outgoing.on("timeout", () => outgoing.destroy(new Error(`no answer within ${PATIENCE} s`)));
      outgoing.on("error", unreachable).end(object && JSON.stringify(object));
    });
  }
}

function reasonIn(body: string): string {
  try {
    const { message, details } = JSON.parse(body) as { message: string; details?: { causes?: { message: string }[] } };
    // Only the cause of a refused eviction names the disruption budget.
    const causes = (details?.causes ?? []).map((cause) => cause.message).filter((cause) => !message.includes(cause));
    return [message, ...causes].join(" ");
  } catch {
    return "";
  }
}
