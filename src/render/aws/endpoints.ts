import type { AwsCluster } from "../../cluster/model.js";
import { type Declaration, identifier } from "../../format/hcl/syntax.js";
import { address, tagged } from "./declare.js";
import { subnetId, VPC } from "./network.js";
import { securityGroupId } from "./security.js";

/** AWS bills an interface endpoint per zone. Two zones are enough to survive the loss of one. */
const ZONES = 2;

/** Declares the VPC endpoints for AWS APIs. An endpoint cannot itself be in a Wavelength zone. */
export function endpoints(cluster: AwsCluster): Declaration[] {
  const { aws, names, network } = cluster;
  const zones = network.zones.filter(({ kind }) => kind === "availability").slice(0, ZONES);
  const interfaces = {
    vpc_endpoint_type: "Interface",
    private_dns_enabled: true,
    subnet_ids: zones.map(({ name }) => subnetId(cluster, "private", name)),
    security_group_ids: [securityGroupId("endpoints")],
  };
  // The S3 endpoint is a gateway endpoint, which is a route and is free.
  const gateway = { vpc_endpoint_type: "Gateway", route_table_ids: [address("aws_route_table", "carrier").get("id")] };
  return aws.endpoints.map((service) =>
    tagged("aws_vpc_endpoint", identifier(service), {
      vpc_id: VPC.get("id"),
      service_name: `com.amazonaws.${aws.region}.${service}`,
      ...(service === "s3" ? gateway : interfaces),
      tags: { Name: names.of(`endpoint.${service}`) },
    }),
  );
}
