import { cpSync } from "node:fs";
import { join } from "node:path";
import { RELEASE } from "../../src/cluster/addons/release.js";
import { Parameters } from "../../src/tools/aws/parameters.js";
import { credentialsOf, KubernetesApi } from "../../src/tools/kubernetes.js";
import { folderWith, ROOT } from "./project.js";

export const HELLO = join(ROOT, "test/fixtures/hello");

const CRD = `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: { name: routes.example.com }
spec:
  group: example.com
  scope: Namespaced
  names: { plural: routes, kind: Route }
  versions: [{ name: v1, served: true, storage: true, schema: { openAPIV3Schema: { type: object, description: "{{ text }}" } } }]
`;

/** A `KEELSON_CHART_DIR` in which the project's own small chart stands in for each upstream one. */
export function standInCharts() {
  const folder = folderWith({ "gateway-api/routes.yaml": CRD });
  for (const name of Object.values(RELEASE))
    if (![RELEASE.gatewayApi, RELEASE.edges, RELEASE.addresses, RELEASE.storage].includes(name))
      cpSync(HELLO, join(folder, name), { recursive: true });
  return folder;
}

/** The API of the example's cluster in a sandbox. */
export async function apiOf({ world }) {
  const kubeconfig = await new Parameters({ ...world.aws, region: "eu-north-1" }).get(
    "/keelson/spot-lab/control-plane/admin.conf",
  );
  return new KubernetesApi({
    address: world.reach(),
    serverName: "kubernetes",
    credentials: credentialsOf(kubeconfig),
  });
}
