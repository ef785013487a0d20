import { cpSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { OPTIONAL_RELEASE, RELEASE } from "../../src/cluster/addons/release.js";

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

/** The kinds of an add-on's chart that Keelson's other releases use. */
const KINDS = {
  [OPTIONAL_RELEASE.certificates]: [
    ["cert-manager.io", "v1", "ClusterIssuer", "Cluster"],
    ["cert-manager.io", "v1", "Issuer", "Namespaced"],
    ["acme.cert-manager.io", "v1", "Challenge", "Namespaced"],
    ["cert-manager.io", "v1", "Certificate", "Namespaced"],
  ],
};

function crdOf([group, version, kind, scope]) {
  const plural = `${kind.toLowerCase()}s`;
  const schema = { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } };
  return {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: `${plural}.${group}` },
    spec: { group, scope, names: { plural, kind }, versions: [{ name: version, served: true, storage: true, schema }] },
  };
}

/** Fills a `KEELSON_CHART_DIR` in which the project's own small chart stands in for each upstream one. */
export function writeStandInCharts(folder) {
  mkdirSync(join(folder, "gateway-api"));
  writeFileSync(join(folder, "gateway-api/routes.yaml"), CRD);
  for (const name of Object.values(RELEASE))
    if (![RELEASE.gatewayApi, RELEASE.edges, RELEASE.addresses, RELEASE.storage].includes(name))
      cpSync(HELLO, join(folder, name), { recursive: true });
  const { podIdentity, csrPolicy, issuers, ...upstream } = OPTIONAL_RELEASE;
  for (const name of Object.values(upstream)) cpSync(HELLO, join(folder, name), { recursive: true });
  for (const [name, kinds] of Object.entries(KINDS))
    writeFileSync(
      join(folder, name, "templates/crds.json"),
      JSON.stringify({ apiVersion: "v1", kind: "List", items: kinds.map(crdOf) }),
    );
  return folder;
}
