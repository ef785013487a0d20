import type { Backend } from "./backends.js";
import type { Listener } from "./routes.js";
import type { Configuration } from "./settings.js";
import { run } from "./support.js";

type Addresses = Pick<Configuration, "address" | "floating">;

const dotted = (value: number): string => [24, 16, 8, 0].map((shift) => (value >>> shift) & 255).join(".");

/** Nothing checks a UDP backend's health, so the backups serve only when the zone has no backend at all. */
function inUse({ backends }: Listener): readonly Backend[] {
  const near = backends.filter(({ backup }) => !backup);
  return near.length > 0 ? near : backends;
}

/** The nftables table that keeps to source ranges, refuses ports that nothing serves, and balances UDP. */
export function ruleset({ address, floating }: Addresses, listeners: readonly Listener[]): string {
  const udp = listeners.filter((listener) => listener.protocol === "udp" && listener.backends.length > 0);
  const tcp = listeners.flatMap(({ protocol, port }) => (protocol === "tcp" ? [port] : []));
  const opening = `ip daddr ${floating} tcp flags & (syn | ack) == syn`;
  const restrictions = listeners.flatMap(({ protocol, port, sources }) => {
    const ranges = sources?.map(([first, last]) => `${dotted(first)}/${32 - Math.log2(last - first + 1)}`).join(", ");
    return sources ? [`${protocol} dport ${port} ${ranges && `ip saddr != { ${ranges} } `}drop`] : [];
  });
  const balancing = udp.map((listener) => {
    // In one order, so that both machines send a flow to the same backend.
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
      // Or the flow would be remembered as local, and never reach a backend that comes later.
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

/** In one transaction. */
export async function applyRules(addresses: Addresses, listeners: readonly Listener[]): Promise<void> {
  await run("nft", ["--file", "-"], ruleset(addresses, listeners));
}

/** A UDP flow stays with its backend until the kernel forgets it. */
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
      // It ends with 1 when there was none.
      await run("conntrack", ["--delete", ...flows, ...ports], "", [0, 1]);
    }
  }
}
