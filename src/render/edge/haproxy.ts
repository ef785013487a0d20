import { RUN_FILE } from "../../agent/settings.js";
import { HEADER } from "../files.js";

const SECTIONS: Readonly<Record<string, readonly string[]>> = {
  global: [
    `stats socket ${RUN_FILE.proxySocket} mode 600 level admin expose-fd listeners`,
    "log stderr format short daemon notice",
    "# After a reload, the old process keeps its connections for this long.",
    "hard-stop-after 24h",
    "spread-checks 5",
  ],
  defaults: [
    "mode tcp",
    "log global",
    "balance leastconn",
    "# Backends outside the edge's zone are backups.",
    "option allbackups",
    "retries 3",
    "option redispatch 1",
    "option clitcpka",
    "option srvtcpka",
    "timeout connect 2s",
    "timeout client 1h",
    "timeout server 1h",
    "timeout client-fin 1m",
    "timeout server-fin 1m",
  ],
};

/** What the agent adds its listeners to. */
export function haproxyConfig(): string {
  const sections = Object.entries(SECTIONS).map(([name, lines]) => `${[name, ...lines].join("\n  ")}\n`);
  return [`${HEADER}\n# The agent adds a listener for each port that a Service uses.\n`, ...sections].join("\n");
}
