import * as z from "zod/mini";
import { quote } from "../../words.js";
import { Invalid } from "../problems.js";
import { chartValues } from "./chart-values.js";
import { schedule } from "./cron.js";
import { url } from "./machine.js";
import { dnsLabel, flag, option, scalar, scalarOrMapping } from "./values.js";

/** A minor stays as it is. An edge release becomes its chart's version. */
const version = scalar("a Linkerd version", { type: ["string", "number"] }, (spelling) => {
  const text = spelling
    .trim()
    .replace(/^v/, "")
    .replace(/^edge-/, "20");
  if (/^(2\.\d+|20\d\d\.\d+\.\d+)$/.test(text)) return text;
  const hint =
    "Write a minor, such as 2.20, or an edge release, such as edge-26.6.3. Patches have no open-source chart.";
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
    "CPUs, or thousandths with `m`.",
  ),
  memory: option(quantity(/^\d+(\.\d+)?[KMG]i$/, "an amount of memory in Ki, Mi or Gi, such as 50Mi"), "Memory."),
});

const resources = z.strictObject({
  requests: option(amounts, "Default: 100m and 50Mi."),
  limits: option(amounts, "Default: 1 and 250Mi."),
});

const heartbeat = z.strictObject({
  enabled: option(flag, "Sends usage figures to Linkerd's makers. Default: false."),
  schedule: option(schedule, "When. Default: daily, at a time derived from the cluster's name."),
  prometheusUrl: option(url, "Where it reads traffic figures. Default: linkerd-viz's Prometheus."),
  resources: option(resources, "For its container."),
});

const settings = z.strictObject({
  version: option(version, "A minor, or an edge release. Default: `2.20`."),
  ha: option(flag, "Three replicas on different nodes, and webhooks that must answer. Default: false."),
  namespaces: option(z.array(dnsLabel(63)), "Namespaces to mesh. They are made if need be, and never deleted."),
  heartbeat: option(heartbeat, "Linkerd's usage report."),
  values: option(chartValues, "Values for the `linkerd-control-plane` chart, merged over Keelson's."),
});

export const linkerd = scalarOrMapping(flag, settings);

export type LinkerdSpec = z.output<typeof settings>;
