import { API_PORT } from "../../catalog/kubernetes.js";
import type { Cluster } from "../../cluster/model.js";
import { type Declaration, template, type Value } from "../hcl/syntax.js";
import { apiHosts } from "./api.js";
import { VPC } from "./network.js";

export function outputs(cluster: Cluster): Declaration[] {
  const output = (name: string, description: string, value: Value): Declaration => {
    return { type: "output", labels: [name], body: { description, value } };
  };
  const hosts = apiHosts(cluster);
  return [
    output(
      "api_url",
      "Where people reach the API.",
      template("https://", hosts.public ?? hosts.internal, `:${API_PORT}`),
    ),
    output("kubeconfig_parameter", "The SSM parameter with the admin kubeconfig.", cluster.names.adminParameter),
    output("vpc_id", "The cluster's VPC.", VPC.get("id")),
  ];
}
