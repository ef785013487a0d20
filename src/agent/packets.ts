import type { Backend } from "./backends.js";
import type { Listener } from "./routes.js";
import type { Configuration } from "./settings.js";
import { run } from "./support.js";

type Addresses = Pick<Configuration, "address" | "floating">;

const dotted = (value: number): string => [24, 16, 8, 0].map((shift) => (value >>> shift) & 255).join(".");

/** Nothing checks a UDP backend's health, so backup backends get traffic only when the zone has no backend at all. */
function inUse({ backends }: Listener): readonly Backend[] {
  const near = backends.filter(({ backup }) => !backup);
  return near.length > 0 ? near : backends;
}

/** Builds the nftables table that enforces source ranges, rejects ports that nothing serves, and balances UDP. */
export function ruleset({ address, floating }: Addresses, listeners: readonly Listener[]): string {
  const udp = listeners.filter((listener) => listener.protocol === "udp" && listener.backends.length > 0);
  const tcp = listeners.flatMap(({ protocol, port }) => (protocol === "tcp" ? [port] : []));
  const opening = `ip daddr ${floating} tcp flags & (syn | ack) == syn`;
  const restrictions = listeners.flatMap(({ protocol, port, sources }) => {
    const ranges = sources?.map(([first, last]) => `${dotted(first)}/${32 - Math.log2(last - first + 1)}`).join(", ");
    return sources ? [`${protocol} dport ${port} ${ranges && `ip saddr != { ${ranges} } `}drop`] : [];
  });
  const balancing = udp.map((listener) => {
    // The slots are sorted so that both instances send a flow to the same backend.
    const slots = inUse(listener)
      .flatMap(({ address, port, weight }) => Array<string>(weight).fill(`${address} . ${port}`))
      .sort();
    const map = slots.map((slot, index) => `${index} : ${slot}`).join(", ");
    const choice = `jhash ip saddr . udp sport mod ${slots.length} seed 0x1 map { ${map} }`;
    return `ip daddr ${floating} udp dport ${listener.port} dnat ip to ${choice}`;
  });
  const chains: Record<string, string[]> = {
    sources: restrictions,
    arriving: [
      "type filter hook prerouting priority raw",
      `${opening} jump sources`,
      `ip daddr ${floating} meta l4proto udp jump sources`,
      // HAProxy needs no connection tracking, which would cost time and limit its connections.
      "meta l4proto tcp notrack",
    ],
    leaving: ["type filter hook output priority raw", "meta l4proto tcp notrack"],
    unserved: [
      "type filter hook input priority filter",
      `${opening} ${tcp.length > 0 ? `tcp dport != { ${tcp.join(", ")} } ` : ""}reject with tcp reset`,
      // Otherwise conntrack would record the flow as local, and it would never reach a backend that is added later.
      `ip daddr ${floating} meta l4proto udp drop`,
    ],
    balance: ["type nat hook prerouting priority dstnat", ...balancing],
    passing: ["type filter hook forward priority filter; policy drop", "ct status dnat accept"],
    answers: ["type nat hook postrouting priority srcnat", `ct status dnat snat ip to ${address}`],
  };
  const body = Object.entries(chains).map(
    ([name, rules]) => `chain ${name} {\n${rules.map((rule) => `${rule};\n`).join("")}}\n`,
  );
  return `table ip keelson\ndelete table ip keelson\ntable ip keelson {\n${body.join("")}}\n`;
}

/** Replaces the nftables table in one transaction. */
export async function applyRules(addresses: Addresses, listeners: readonly Listener[]): Promise<void> {
  await run("nft", ["--file", "-"], ruleset(addresses, listeners));
}

/** Deletes the conntrack entries of removed UDP backends. A flow stays with its backend for as long as its entry exists. */
export async function forgetFlows(
  { floating }: Addresses,
  before: readonly Listener[],
  after: readonly Listener[],
): Promise<void> {
  for (const listener of before.filter(({ protocol }) => protocol === "udp")) {
    const kept = after.filter(({ protocol, port }) => protocol === "udp" && port === listener.port).flatMap(inUse);
    for (const { address, port } of inUse(listener)) {
      if (kept.some((backend) => backend.address === address && backend.port === port)) continue;
      const flows = [`--orig-dst=${floating}`, `--reply-src=${address}`, "--proto=udp"];
      const ports = [`--orig-port-dst=${listener.port}`, `--reply-port-src=${port}`];
      // conntrack exits with 1 when no entry matched.
      await run("conntrack", ["--delete", ...flows, ...ports], "", [0, 1]);
    }
  }
}
