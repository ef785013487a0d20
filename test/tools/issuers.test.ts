import { join } from "node:path";
import { expect, test } from "vitest";
import { parseAllDocuments } from "yaml";
import { compile } from "../../src/checks/compile.js";
import { named } from "../../src/cluster/addons/release.js";
import { findApi } from "../../src/sandbox/api/programs.js";
import { poll } from "../../src/tools/poll.js";
import { withApiServer } from "../support/api-oracle.js";
import { run, toolchain } from "../support/programs.js";
import { EXAMPLE, edited, projectOf, TALOS, WAVELENGTH } from "../support/project.js";
import { upstreamCharts } from "../support/upstream.js";

const dns = { zoneId: "Z0123456789ABC", domain: "apps.shop.eu" };
const [acme, ownCa] = [{ email: "ops@shop.eu" }, { selfSigned: true }];
const INGRESS = { loadBalancers: true, "cilium.ingress": true };
const SHAPES = [
  [EXAMPLE, { ...INGRESS, dns, certificates: acme }],
  [EXAMPLE, { ...INGRESS, dns, certificates: ownCa }],
  [EXAMPLE, { dns, certificates: { ...acme, staging: true } }],
  [WAVELENGTH, { ...INGRESS, dns, certificates: acme }],
  [TALOS, { "cilium.ingress": true, certificates: acme }],
  [TALOS, { certificates: ownCa }],
];

const pathOf = ({ kind, metadata: { name, namespace } }) =>
  `/apis/cert-manager.io/v1/${namespace ? `namespaces/${namespace}/` : ""}${kind.toLowerCase()}s/${name}`;

test("cert-manager's own CRDs accept the issuers of every shape of cluster, and drop no field", async (context) => {
  const chart = join(upstreamCharts(context), "cert-manager");
  const { stdout } = await run("helm", ["template", chart, "--set", "crds.enabled=true"]);
  const crds = parseAllDocuments(stdout)
    .map((document) => document.toJS())
    .filter((object) => object?.kind === "CustomResourceDefinition");
  await withApiServer(await findApi(toolchain, ["kube-apiserver"]), async (api) => {
    for (const crd of crds)
      await api.apply(`/apis/apiextensions.k8s.io/v1/customresourcedefinitions/${crd.metadata.name}`, crd);
    for (const plural of ["issuers", "clusterissuers", "certificates"])
      await poll(() => api.get(`/apis/cert-manager.io/v1/${plural}`), { milliseconds: 30_000, interval: 100 });
    const tryOut = (object) => api.apply(pathOf(object), object, { dryRun: true });
    for (const [example, changes] of SHAPES) {
      const { releases } = compile(await projectOf(edited(changes, example))).cluster;
      for (const object of named(releases, "keelson-issuers").values.objects) {
        expect(await tryOut(object)).toMatchObject(JSON.parse(JSON.stringify(object)));
        await expect(tryOut({ ...object, spec: { ...object.spec, misspelt: true } })).rejects.toThrow(/misspelt/);
      }
    }
  });
});
