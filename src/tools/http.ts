/** HTTP connections that are kept alive, time out and follow the proxy variables. Idle ones let the process exit. */
import type { ConnectionOptions } from "node:tls";
import { Agent, type Dispatcher, Pool, ProxyAgent } from "undici";
import type { Environment } from "./folders.js";
import { proxyFor } from "./proxy.js";

const CONNECT_TIMEOUT_MS = 10_000;

export interface ConnectionSettings {
  /** A request fails when the server has been silent for this long. */
  readonly timeoutMs: number;
  readonly tls?: Pick<ConnectionOptions, "ca" | "cert" | "key" | "servername" | "checkServerIdentity">;
}

/** A pool of connections to one server. */
export function connectionsTo(origin: URL, proxy: URL | undefined, { timeoutMs, tls }: ConnectionSettings): Dispatcher {
  const timeouts = { headersTimeout: timeoutMs, bodyTimeout: timeoutMs };
  const timeout = Math.min(timeoutMs, CONNECT_TIMEOUT_MS);
  if (!proxy) return new Pool(origin, { ...timeouts, connect: { ...tls, timeout } });
  return new ProxyAgent({
    ...timeouts,
    uri: proxy.href,
    // Many proxies tunnel only to port 443, so plain HTTP is forwarded instead.
    proxyTunnel: false,
    proxyTls: { timeout },
    requestTls: { ...tls, timeout },
    clientFactory: (url, options) => new Pool(url, { ...options, ...timeouts }),
    factory: (url, options) => new Pool(url, { ...options, ...timeouts }),
  });
}

/** Connections to any server. The proxy is chosen for each server, so also after a redirect. */
export function dispatcherFor(env: Environment, settings: ConnectionSettings): Dispatcher {
  return new Agent({ factory: (origin) => connectionsTo(new URL(origin), proxyFor(new URL(origin), env), settings) });
}
