import * as z from "zod/mini";
import { chartValues } from "./chart-values.js";
import { address, byName, cidr, dnsLabel, flag, option, scalarOrMapping, version, word } from "./values.js";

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

/** `checks/talos/addresses.ts` demands exactly one of its two forms. */
const addressPool = z.strictObject({
  start: option(address, "The first address."),
  stop: option(address, "The last address."),
  cidr: option(cidr, "A range, in place of those two."),
});

export const cilium = z.strictObject({
  version: option(version, "A minor or a patch. Default: `1.20`."),
  ingress: option(scalarOrMapping(flag, ingress), "The ingress controller. Settings turn it on. Default: false."),
  hubble: option(hubble, "Network observability."),
  addressPools: option(
    byName(63, addressPool),
    "On libvirt: addresses of `network.nodes` for Services of type LoadBalancer, which Cilium announces.",
  ),
  install: option(
    word("helm", "inline"),
    "On Talos: `inline` also puts Cilium in the control planes' configuration. Default: `helm`.",
  ),
  values: option(chartValues, "Values for the `cilium` chart, merged over Keelson's."),
});
