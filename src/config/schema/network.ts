import * as z from "zod/mini";
import { cidr, filledList, flag, lowerCase, option } from "./values.js";

export const network = z.strictObject({
  nodes: option(
    cidr,
    "The range of the VPC or of the libvirt network. Default: `10.0.0.0/16` on AWS and `10.17.3.0/24` on libvirt, or another range if that one overlaps.",
  ),
  pods: option(
    cidr,
    "The pod range, of which each node gets a /24. Default: `10.244.0.0/16`, or another range if that one overlaps.",
  ),
  services: option(cidr, "The Service range. Default: `10.96.0.0/16`, or another range if that one overlaps."),
});

const hostName = lowerCase(
  /^(?=.{1,253}$)(\*\.)?[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?(\.[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?)*$/,
  "a host name or an IPv4 address",
  "Write only the name, such as api.example.com, without a scheme, port or trailing dot.",
);

export const allowCidrs = filledList(cidr);

export const api = z.strictObject({
  allowCidrs: option(
    allowCidrs,
    "**Required on AWS.** The ranges that may reach the Kubernetes API, besides the cluster itself.",
  ),
  public: option(
    flag,
    "Whether the API has an endpoint on the internet. Without one, `up` needs a route into the VPC. Default: true.",
  ),
  names: option(z.array(hostName), "Additional host names or addresses for the API server's certificate."),
});
