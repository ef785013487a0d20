import type { ChartValues } from "../../config/schema/chart-values.js";
import { LABEL } from "../names.js";
import type { AwsAddonContext } from "./context.js";
import { objectsRelease, RELEASE, type Release } from "./release.js";

const RBAC = "rbac.authorization.k8s.io";
const ROLE = "keelson-edge";
const READ = ["get", "list", "watch"];

/** The Kubernetes group of an edge's access entry on EKS. */
export const groupOf = (edge: string): string => `keelson:edge:${edge}`;
/** The name of an edge's ServiceAccount in kube-system, on kubeadm. */
export const accountOf = (edge: string): string => `keelson-edge-${edge}`;

/** The RBAC objects that give the edge agents their access to the cluster. */
export function edgeAccess({ spec, edges }: AwsAddonContext): Release[] {
  if (edges.length === 0) return [];
  const onEks = spec.kubernetes.distribution === "eks";
  const accounts = edges.map(({ name }): ChartValues => {
    // The control plane publishes a token for each ServiceAccount that has this label.
    const metadata = { name: accountOf(name), namespace: "kube-system", labels: { [LABEL.edge]: name } };
    return { apiVersion: "v1", kind: "ServiceAccount", metadata, automountServiceAccountToken: false };
  });
  const role = {
    apiVersion: `${RBAC}/v1`,
    kind: "ClusterRole",
    metadata: { name: ROLE },
    rules: [
      { apiGroups: [""], resources: ["services", "nodes"], verbs: READ },
      { apiGroups: ["discovery.k8s.io"], resources: ["endpointslices"], verbs: READ },
      { apiGroups: [""], resources: ["services/status"], verbs: ["patch"] },
      { apiGroups: [""], resources: ["events"], verbs: ["create"] },
    ],
  };
  const binding = {
    apiVersion: `${RBAC}/v1`,
    kind: "ClusterRoleBinding",
    metadata: { name: ROLE },
    roleRef: { apiGroup: RBAC, kind: "ClusterRole", name: ROLE },
    subjects: edges.map(
      ({ name }): ChartValues =>
        onEks
          ? { apiGroup: RBAC, kind: "Group", name: groupOf(name) }
          : { kind: "ServiceAccount", name: accountOf(name), namespace: "kube-system" },
    ),
  };
  return [objectsRelease(RELEASE.edges, ["edges"], "network", [...(onEks ? [] : accounts), role, binding])];
}
