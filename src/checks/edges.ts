import { METRICS_PORT } from "../agent/settings.js";
import { architectureOf } from "../catalog/instance-types.js";
import { formatPorts, type PortRange } from "../config/schema/edges.js";
import { closest, listOf, quote } from "../words.js";
import { itemsAt, type Rule, writtenEdges } from "./rule.js";

const OWN_PORTS = new Map([
  [22, "the SSH server"],
  [METRICS_PORT, "the agent's metrics"],
]);
/** Below this, a busy machine misses adverts, and fails over with no fault. */
const SAFE_ADVERT_MILLISECONDS = 50;
const INGRESS = ["cilium", "ingress"];

const hasTcp = ({ protocol, first, last }: PortRange, port: number): boolean =>
  protocol === "tcp" && first <= port && port <= last;

export const edgeRules: readonly Rule[] = [
  {
    id: "edge/ports",
    severity: "error",
    explanation:
      "Each port is declared once. The machine's SSH server and the agent's metrics have a port each, which declaring would open to `allowCidrs`.",
    *find({ spec }) {
      for (const [at, { ports }] of writtenEdges(spec)) {
        for (const [path, range] of itemsAt([...at, "ports"], ports)) {
          const earlier = ports
            .slice(0, Number(path.at(-1)))
            .find(
              ({ protocol, first, last }) => protocol === range.protocol && first <= range.last && range.first <= last,
            );
          if (earlier)
            yield {
              path,
              message: `${formatPorts(range)} overlaps ${formatPorts(earlier)}`,
              hint: "Declare each port once.",
            };
          for (const [port, owner] of OWN_PORTS)
            if (hasTcp(range, port))
              yield { path, message: `On an edge, port ${port} belongs to ${owner}`, hint: "Leave it out." };
        }
      }
    },
  },
  {
    id: "edge/instance-type",
    severity: "error",
    explanation:
      "An edge's disk is EBS-optimised, which the oldest burstable types cannot be. HAProxy Enterprise's image is for x86-64.",
    *find({ cluster }) {
      for (const { path: at, instanceTypes, edition, image } of cluster.edges) {
        const [path, type = ""] = [[...at, "instanceType"], instanceTypes[0]];
        if (/^t[12]\./.test(type))
          yield { path, message: `${type} cannot be EBS-optimised`, hint: "Use a t3, or a later type." };
        if (edition === "enterprise" && !image.given && architectureOf(type) !== "amd64")
          yield {
            path,
            message: `HAProxy Enterprise's image does not boot on ${type}`,
            hint: "Use an x86-64 type, or name an `image`.",
          };
      }
    },
  },
  {
    id: "edge/advert-interval",
    severity: "warning",
    explanation:
      "With very frequent adverts, a busy master is taken for dead. Each failover breaks established connections.",
    *find({ cluster }) {
      for (const { path, advertMilliseconds } of cluster.edges) {
        if (advertMilliseconds >= SAFE_ADVERT_MILLISECONDS) continue;
        const message = `Adverts every ${advertMilliseconds}ms can cause false failovers`;
        yield { path: [...path, "advertInterval"], message, hint: `Write ${SAFE_ADVERT_MILLISECONDS}ms or more.` };
      }
    },
  },
  {
    id: "cilium/ingress-edge",
    severity: "error",
    explanation: "An edge publishes Cilium's ingress as one shared Service on ports 80 and 443.",
    *find({ spec }) {
      const { edge: name, mode } = typeof spec.cilium?.ingress === "object" ? spec.cilium.ingress : {};
      if (name === undefined) return;
      const [path, reads, names] = [[...INGRESS, "edge"], [["edges"]], Object.keys(spec.edges ?? {})];
      const edge = names.includes(name) ? spec.edges?.[name] : undefined;
      if (!edge) {
        const guess = closest(name, names);
        yield {
          path,
          message: `There is no edge ${quote(name)}`,
          hint: guess ? `Did you mean ${guess}?` : "Add it under `edges`.",
          reads,
        };
      }
      const lacking = [80, 443].filter((port) => edge && !edge.ports.some((range) => hasTcp(range, port)));
      if (lacking.length > 0)
        yield {
          path,
          message: `The edge ${name} does not declare ${listOf(lacking)}`,
          hint: "Add both 80 and 443 to its `ports`.",
          reads,
        };
      if (mode === "dedicated")
        yield {
          path: [...INGRESS, "mode"],
          message: "Dedicated Services would compete for the edge's ports",
          hint: "Remove `mode`.",
        };
    },
  },
];
