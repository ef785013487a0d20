import { API_PORT } from "../../catalog/kubernetes.js";
import type { AwsCluster } from "../../cluster/model.js";
import { type Declaration, identifier, template, type Value } from "../hcl/syntax.js";
import { apiHosts } from "./api.js";
import { floatingAddress } from "./edges.js";
import { EKS_CLUSTER } from "./eks.js";
import { VPC } from "./network.js";

function output(name: string, description: string, value: Value): Declaration {
  return { type: "output", labels: [name], body: { description, value } };
}

export function outputs(cluster: AwsCluster): Declaration[] {
  const hosts = apiHosts(cluster);
  const url = cluster.eks
    ? EKS_CLUSTER.get("endpoint")
    : template("https://", hosts.public ?? hosts.internal, `:${API_PORT}`);
  return [
    output("api_url", "Where people reach the API.", url),
    ...(cluster.eks
      ? []
      : [output("kubeconfig_parameter", "The SSM parameter with the admin kubeconfig.", cluster.names.adminParameter)]),
    output("vpc_id", "The cluster's VPC.", VPC.get("id")),
    ...cluster.edges.map((edge) =>
      output(
        identifier("edge", edge.name, "address"),
        `Where clients reach the edge ${edge.name}.`,
        floatingAddress(edge).get(edge.place === "wavelength" ? "carrier_ip" : "public_ip"),
      ),
    ),
  ];
}
