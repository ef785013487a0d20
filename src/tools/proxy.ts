/** Reads the proxy variables by the rules of Go's standard library, so that Keelson agrees with Helm and OpenTofu. */
import ipaddr from "ipaddr.js";
import { failure } from "../errors.js";
import type { Environment } from "./folders.js";

const PROTOCOLS = ["http:", "https:", "socks5:"];

/** The proxy variables of an environment, for a program that inherits nothing else. */
export function proxyVariables(env: Environment): Environment {
  return Object.fromEntries(Object.entries(env).filter(([name]) => /^(https?|no)_proxy$/i.test(name)));
}

/** The proxy for a URL, or undefined for a direct connection. A loopback address is always reached directly. */
export function proxyFor(url: URL, env: Environment): URL | undefined {
  const read = (name: string): string => env[name] || env[name.toLowerCase()] || "";
  const variable = url.protocol === "https:" ? "HTTPS_PROXY" : "HTTP_PROXY";
  const value = read(variable);
  if (!value) return undefined;

  const host = url.hostname.replace(/^\[|\]$/g, "");
  const port = url.port || (url.protocol === "https:" ? "443" : "80");
  const exemptions = ["localhost", "127.0.0.0/8", "::1", ...read("NO_PROXY").toLowerCase().split(",")];
  if (exemptions.some((entry) => exempts(entry.trim(), host, port))) return undefined;

  const proxy = URL.parse(value.includes("://") ? value : `http://${value}`);
  if (proxy && PROTOCOLS.includes(proxy.protocol)) return proxy;
  // The value is left out of the message, because it may hold a password.
  throw failure(
    "invalid-usage",
    `${variable} is not the URL of an HTTP, HTTPS or SOCKS5 proxy`,
    "Set it to a URL such as http://proxy.example.com:3128, or unset it.",
  );
}

/** An entry of `NO_PROXY` is `*`, a CIDR range, or an IP address or a domain with an optional port. */
function exempts(entry: string, host: string, port: string): boolean {
  if (entry === "*") return true;
  const address = ipaddr.isValid(host) ? ipaddr.process(host) : undefined;
  if (ipaddr.isValidCIDR(entry)) {
    const range = ipaddr.parseCIDR(entry);
    return address?.kind() === range[0].kind() && address.match(range);
  }
  const [, name = entry, onlyPort = port] = /^\[(.*)\](?::(\d+))?$/.exec(entry) ?? /^([^:]*):(\d+)$/.exec(entry) ?? [];
  if (!name || onlyPort !== port) return false;
  if (address) return ipaddr.isValid(name) && ipaddr.process(name).toString() === address.toString();
  // A leading dot means the subdomains only.
  const domain = name.replace(/^\*\./, ".");
  return domain.startsWith(".") ? host.endsWith(domain) : host === domain || host.endsWith(`.${domain}`);
}
