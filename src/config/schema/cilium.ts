import * as z from "zod/mini";
import { chartValues } from "./chart-values.js";
import { address, byName, cidr, dnsLabel, flag, option, scalarOrMapping, version, word } from "./values.js";

const ingress = z.strictObject({
  default: option(flag, "Whether the controller serves Ingresses that name no class. Default: false."),
  mode: option(
    word("shared", "dedicated"),
    "Whether all Ingresses share one Service, or each gets its own. Default: `shared` with `edge` or `loadBalancers`, and otherwise `dedicated`.",
  ),
  edge: option(
    dnsLabel(40),
    "The name of the edge that publishes the ingress controller on ports 80 and 443. Default: none.",
  ),
  enforceHttps: option(flag, "Whether to redirect HTTP to HTTPS for hosts that have TLS. Default: true."),
});

const hubble = z.strictObject({
  relay: option(
    flag,
    "Whether to run Hubble Relay, which collects the network flows of all nodes. Default: the value of `ui`.",
  ),
  ui: option(flag, "Whether to run Hubble UI, which shows the flows in a browser. Default: false."),
});

/** `checks/talos/addresses.ts` requires exactly one of the two forms. */
const addressPool = z.strictObject({
  start: option(address, "The first address of the address pool."),
  stop: option(address, "The last address of the address pool."),
  cidr: option(cidr, "The address pool as a CIDR range, instead of `start` and `stop`."),
});

export const cilium = z.strictObject({
  version: option(version, "The Cilium version, as a minor or a patch version. Default: `1.20`."),
  ingress: option(
    scalarOrMapping(flag, ingress),
    "Cilium's ingress controller. Write `true`, or a mapping of settings, to enable it. Default: false.",
  ),
  hubble: option(hubble, "Settings for Hubble, which is Cilium's network observability."),
  addressPools: option(
    byName(63, addressPool),
    "On libvirt: named ranges within `network.nodes`, from which Cilium assigns and announces addresses for Services of type LoadBalancer.",
  ),
  install: option(
    word("helm", "inline"),
    "On Talos: how Cilium is installed. `inline` also puts it in the control plane's machine configuration. Default: `helm`.",
  ),
  values: option(chartValues, "Values for the `cilium` chart, which are merged over Keelson's values."),
});
