/** The add-ons with which a cluster serves an application. */
import * as z from "zod/mini";
import { chartValues } from "./chart-values.js";
import { exactVersion } from "./charts.js";
import { flag, key, lowerCase, matching, option, scalarOrMapping } from "./values.js";

const settingsOf = (chart: string) => ({
  version: option(exactVersion, `The exact version of the \`${chart}\` chart. Default: the one that Keelson knows.`),
  values: option(chartValues, `Values for the \`${chart}\` chart, which are merged over Keelson's values.`),
});

export const loadBalancers = scalarOrMapping(flag, z.strictObject(settingsOf("aws-load-balancer-controller")));

export const autoscaler = scalarOrMapping(flag, z.strictObject(settingsOf("cluster-autoscaler")));

export const devicePlugin = scalarOrMapping(flag, z.strictObject(settingsOf("nvidia-device-plugin")));

export const metrics = scalarOrMapping(flag, z.strictObject(settingsOf("metrics-server")));

export const certificates = z.strictObject({
  email: option(
    matching(/^[^\s@]+@[^\s@]+\.[^\s@]+$/, "an email address", "Write an address such as ops@example.org."),
    "The contact address of the cluster's account at Let's Encrypt. Required, except with `selfSigned`.",
  ),
  staging: option(
    flag,
    "Whether to use Let's Encrypt's staging service, whose certificates no browser trusts. Default: false.",
  ),
  selfSigned: option(flag, "Whether a CA of the cluster's own issues the certificates instead. Default: false."),
  ...settingsOf("cert-manager"),
});

export const dns = z.strictObject({
  zoneId: key(
    matching(
      /^Z[A-Z\d]{1,31}$/,
      "a hosted zone's id",
      "Write the id from `aws route53 list-hosted-zones`, without /hostedzone/.",
    ),
    "The id of the Route 53 hosted zone, which must exist.",
  ),
  domain: key(
    lowerCase(/^([a-z\d]([a-z\d-]{0,61}[a-z\d])?\.)+[a-z][a-z\d-]*$/, "a domain", "Write a name such as example.org."),
    "The domain under which the cluster may create records: the zone's name, or a name within the zone.",
  ),
  ...settingsOf("external-dns"),
});
