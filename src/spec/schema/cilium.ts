import * as z from "zod/mini";
import { chartValues } from "./chart-values.js";
import { dnsLabel, flag, option, scalarOrMapping, version, word } from "./values.js";

const ingress = z.strictObject({
  default: option(flag, "Whether it serves Ingresses that name no class. Default: false."),
  mode: option(
    word("shared", "dedicated"),
    "One Service for all Ingresses, or one for each. Default: `shared` with `edge`, else `dedicated`.",
  ),
  edge: option(dnsLabel(40), "The edge that publishes it, on ports 80 and 443. Default: none."),
  enforceHttps: option(flag, "Redirects HTTP to HTTPS for hosts that have TLS. Default: true."),
});

const hubble = z.strictObject({
  relay: option(flag, "Gathers the flows of all nodes. Default: only with `ui`."),
  ui: option(flag, "Shows them in a browser. Default: false."),
});

export const cilium = z.strictObject({
  version: option(version, "A minor or a patch. Default: `1.20`."),
  ingress: option(scalarOrMapping(flag, ingress), "The ingress controller. Settings turn it on. Default: false."),
  hubble: option(hubble, "Network observability."),
  values: option(chartValues, "Values for the `cilium` chart, merged over Keelson's."),
});
