import { X509Certificate } from "node:crypto";
import { request } from "node:https";
import type { TLSSocket } from "node:tls";
import { parse } from "yaml";
import { KeelsonError } from "../errors.js";

/** PEM text. */
export interface Credentials {
  readonly ca: string;
  readonly cert: string;
  readonly key: string;
}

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

export interface Node {
  readonly metadata: { readonly name: string; readonly annotations?: Readonly<Record<string, string>> };
  readonly status?: { readonly conditions?: readonly { type: string; status: string; message?: string }[] };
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

export class KubernetesApi {
  readonly access: ApiAccess;

  constructor(access: ApiAccess) {
    this.access = access;
  }

  /** Fails unless the server is ready. Gives the end of its serving certificate. */
  async probe(): Promise<Date> {
    return (await this.#request("GET", "/readyz")).serverExpiry;
  }

  async nodes(): Promise<Node[]> {
    return (JSON.parse((await this.#request("GET", "/api/v1/nodes")).body) as { items: Node[] }).items;
  }

  async create(collection: string, object: object): Promise<void> {
    await this.#request("POST", collection, JSON.stringify(object));
  }

  #request(method: string, path: string, body?: string): Promise<{ body: string; serverExpiry: Date }> {
    const { address, serverName, credentials } = this.access;
    const headers = { accept: "application/json, */*", "content-type": "application/json" };
    const options = { ...address, ...credentials, servername: serverName, method, path, headers };
    return new Promise((resolve, reject) => {
      const outgoing = request({ ...options, agent: false, timeout: 10_000 }, (response) => {
        const serverExpiry = new Date((response.socket as TLSSocket).getPeerCertificate().valid_to);
        const chunks: Buffer[] = [];
        response.on("data", (chunk: Buffer) => chunks.push(chunk));
        response.on("error", reject);
        response.on("end", () => {
          const status = response.statusCode ?? 500;
          if (status < 300) resolve({ body: Buffer.concat(chunks).toString(), serverExpiry });
          else reject(new KeelsonError(`The Kubernetes API answered ${path} with status ${status}`));
        });
      });
      outgoing.on("timeout", () => outgoing.destroy(new Error("no answer within 10 s")));
      outgoing.on("error", (error) => reject(new KeelsonError(`Cannot reach ${serverName}: ${error.message}`)));
      outgoing.end(body);
    });
  }
}
