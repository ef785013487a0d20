import { RUN_FILE } from "../../agent/settings.js";
import type { Edge } from "../../cluster/model.js";
import { sectionsOf } from "../../cluster/proxy-sections.js";
import { HEADER } from "../../format/files.js";

const GLOBAL = [
  `stats socket ${RUN_FILE.proxySocket} mode 600 level admin expose-fd listeners`,
  "log stderr format short daemon notice",
  "# After a reload, the old process keeps its connections for this long.",
  "hard-stop-after 24h",
  "spread-checks 5",
];

const DEFAULTS = [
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
];

/**
 * Renders the base configuration, to which the agent adds its listeners. In each section the user's lines follow
 * Keelson's, and so take precedence.
 */
export function haproxyConfig({ extraConfig }: Edge): string {
  const extra = sectionsOf(extraConfig);
  const [global, defaults] = [
    ["global", ...GLOBAL],
    ["defaults", ...DEFAULTS],
  ].map((own) => [...own, ...extra.flatMap(([heading, ...lines]) => (heading === own[0] ? lines : []))]) as [
    string[],
    string[],
  ];
  const others = extra.filter(([heading]) => heading !== "global" && heading !== "defaults");
  // A listener uses the nearest `defaults` section above it, so Keelson's is repeated after any of the user's.
  const again = others.some(([heading]) => heading?.startsWith("defaults")) ? [defaults] : [];
  const sections = [global, defaults, ...others, ...again].map((lines) => `${lines.join("\n  ")}\n`);
  return [`${HEADER}\n# The agent adds a listener for each port that a Service uses.\n`, ...sections].join("\n");
}
