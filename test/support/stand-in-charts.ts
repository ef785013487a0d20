import { cpSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { RELEASE } from "../../src/cluster/addons/release.js";

export const HELLO = join(import.meta.dirname, "../fixtures/hello");

const CRD = `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: { name: routes.example.com }
spec:
  group: example.com
  scope: Namespaced
  names: { plural: routes, kind: Route }
  versions: [{ name: v1, served: true, storage: true, schema: { openAPIV3Schema: { type: object, description: "{{ text }}" } } }]
`;

/** Fills a `KEELSON_CHART_DIR` in which the project's own small chart stands in for each upstream one. */
export function writeStandInCharts(folder) {
  mkdirSync(join(folder, "gateway-api"));
  writeFileSync(join(folder, "gateway-api/routes.yaml"), CRD);
  for (const name of Object.values(RELEASE))
    if (![RELEASE.gatewayApi, RELEASE.edges, RELEASE.addresses, RELEASE.storage].includes(name))
      cpSync(HELLO, join(folder, name), { recursive: true });
  return folder;
}
