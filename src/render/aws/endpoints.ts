import type { AwsCluster } from "../../cluster/model.js";
import { type Declaration, identifier } from "../../format/hcl/syntax.js";
import { address, tagged } from "./declare.js";
import { subnetId, VPC } from "./network.js";
import { securityGroupId } from "./security.js";

/** AWS bills an endpoint in each zone. Two survive the loss of one. */
const ZONES = 2;

/** AWS's APIs at private addresses. They cannot be in a Wavelength zone themselves. */
export function endpoints(cluster: AwsCluster): Declaration[] {
  const { aws, names, network } = cluster;
  const zones = network.zones.filter(({ kind }) => kind === "availability").slice(0, ZONES);
  const interfaces = {
    vpc_endpoint_type: "Interface",
    private_dns_enabled: true,
    subnet_ids: zones.map(({ name }) => subnetId(cluster, "private", name)),
    security_group_ids: [securityGroupId("endpoints")],
  };
  // S3's is a route, and costs nothing.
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
