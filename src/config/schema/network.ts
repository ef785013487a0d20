import * as z from "zod/mini";
import { cidr, filledList, flag, lowerCase, option } from "./values.js";

export const network = z.strictObject({
  nodes: option(
    cidr,
    "The range of the VPC or the guests' network. Default: `10.0.0.0/16`, on libvirt `10.17.3.0/24`, or another when taken.",
  ),
  pods: option(cidr, "The pods' range; each node takes a /24. Default: `10.244.0.0/16`, or another when taken."),
  services: option(cidr, "The Services' range. Default: `10.96.0.0/16`, or another when that is taken."),
});

const hostName = lowerCase(
  /^(?=.{1,253}$)(\*\.)?[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?(\.[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?)*$/,
  "a host name or an IPv4 address",
  "Write the name alone, such as api.example.com, with no scheme, port or final dot.",
);

export const allowCidrs = filledList(cidr);

export const api = z.strictObject({
  allowCidrs: option(allowCidrs, "**Required on AWS.** Who may reach the Kubernetes API, besides the cluster itself."),
  public: option(flag, "Whether it has an endpoint on the internet. If not, `up` needs a route in. Default: true."),
  names: option(z.array(hostName), "More names for its certificate."),
});
