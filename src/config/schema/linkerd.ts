import * as z from "zod/mini";
import { quote } from "../../words.js";
import { Invalid } from "../problems.js";
import { chartValues } from "./chart-values.js";
import { schedule } from "./cron.js";
import { url } from "./machine.js";
import { dnsLabel, flag, option, scalar, scalarOrMapping } from "./values.js";

/** Keeps a minor version as it is, and converts an edge release to its chart's version. */
const version = scalar("a Linkerd version", { type: ["string", "number"] }, (spelling) => {
  const text = spelling
    .trim()
    .replace(/^v/, "")
    .replace(/^edge-/, "20");
  if (/^(2\.\d+|20\d\d\.\d+\.\d+)$/.test(text)) return text;
  const hint =
    "Write a minor version, such as 2.20, or an edge release, such as edge-26.6.3. Patch versions have no open-source chart.";
  return new Invalid(`${quote(spelling)} is not a Linkerd version`, hint);
});

function quantity(pattern: RegExp, expected: string) {
  return scalar<string, string | number>(expected, { type: ["string", "number"] }, (spelling) => {
    const text = spelling.trim().replace(/\s*([KMG]i)B?$/, "$1");
    return pattern.test(text) ? text : new Invalid(`${quote(spelling)} is not ${expected}`, `Write ${expected}.`);
  });
}

const amounts = z.strictObject({
  cpu: option(
    quantity(/^(\d+m|\d+(\.\d{1,3})?)$/, "an amount of CPU, such as 100m or 1"),
    "The amount of CPU, in cores or in millicores such as `100m`.",
  ),
  memory: option(
    quantity(/^\d+(\.\d+)?[KMG]i$/, "an amount of memory in Ki, Mi or Gi, such as 50Mi"),
    "The amount of memory, such as `50Mi`.",
  ),
});

const resources = z.strictObject({
  requests: option(amounts, "The container's resource requests. Default: 100m of CPU and 50Mi of memory."),
  limits: option(amounts, "The container's resource limits. Default: 1 CPU and 250Mi of memory."),
});

const heartbeat = z.strictObject({
  enabled: option(flag, "Whether to send usage data to the Linkerd project. Default: false."),
  schedule: option(
    schedule,
    "The heartbeat's cron schedule. Default: daily, at a time derived from the cluster's name.",
  ),
  prometheusUrl: option(
    url,
    "The URL of the Prometheus from which the heartbeat reads traffic metrics. Default: the Prometheus of linkerd-viz.",
  ),
  resources: option(resources, "The resources of the heartbeat's container."),
});

const settings = z.strictObject({
  version: option(version, "The Linkerd version, as a minor version or an edge release. Default: `2.20`."),
  ha: option(
    flag,
    "Whether to run three replicas on different nodes, with webhooks that reject requests while they are unavailable. Default: false.",
  ),
  namespaces: option(
    z.array(dnsLabel(63)),
    "The namespaces to add to the mesh. Keelson creates any that do not exist, and never deletes them.",
  ),
  heartbeat: option(heartbeat, "Settings for the heartbeat, which is Linkerd's usage report."),
  values: option(chartValues, "Values for the `linkerd-control-plane` chart, which are merged over Keelson's values."),
});

export const linkerd = scalarOrMapping(flag, settings);

export type LinkerdSpec = z.output<typeof settings>;
