import { readFileSync } from "node:fs";
import { Ajv } from "ajv";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { compile } from "../../../src/checks/compile.js";
import { finalValues } from "../../../src/kubernetes/addons/values.js";
import { ensureMeshCertificates } from "../../../src/state/certificates.js";
import { FULL, valuesOf } from "../../support/addon-values.js";
import { diagnosticsOf, edited, projectOf } from "../../support/project.js";
import { upstreamData } from "../../support/upstream.js";

const leaves = (value, path = []) =>
  value?.constructor === Object ? Object.entries(value).flatMap(([key, item]) => leaves(item, [...path, key])) : [path];

describe("upstream's own values and schemas", () => {
  const upstream = (context, path) => readFileSync(upstreamData(context, path), "utf8");

  test.for(["1.18.2", "1.20.0"])(
    "Cilium %s has each key that Keelson sets, and Keelson knows each of its",
    async (version, context) => {
      const text = upstream(context, `cilium-${version}/values.yaml`);
      const defaults = parse(text);
      const own = await valuesOf("cilium", FULL);
      const validate = new Ajv({ strict: false, validateSchema: false }).compile({
        ...JSON.parse(upstream(context, `cilium-${version}/values.schema.json`)),
        $schema: undefined,
      });
      expect(validate(own) || validate.errors).toBe(true);
      const known = leaves(defaults).map(String);
      // These are only comments in values.yaml.
      const commented = [...(version === "1.18.2" ? ["kubeProxyReplacement"] : []), "socketLB,hostNamespaceOnly"];
      expect(
        leaves(own)
          .map(String)
          .filter((path) => !known.includes(path)),
      ).toEqual(commented);
      for (const path of commented) expect(text).toMatch(new RegExp(`# ?${path.split(",").at(-1)}:`));
      const diagnostics = await diagnosticsOf(edited({ cilium: { version, values: defaults } }));
      expect(diagnostics.filter(({ rule }) => rule === "values/unknown-key" || rule === "schema/value")).toEqual([]);
    },
  );

  test("Linkerd's are the same, and `ha` is what its makers recommend", async (context) => {
    const [text, recommended] = ["values.yaml", "values-ha.yaml"].map((name) =>
      upstream(context, `linkerd-edge-26.6.3/${name}`),
    );
    const { cluster } = compile(await projectOf(edited(FULL)));
    const own = finalValues(cluster.releases.at(-1), "", { mesh: await ensureMeshCertificates(undefined, new Date()) });
    const { heartbeatResources, controller, ...ha } = parse(recommended);
    expect(own).toMatchObject(ha);
    expect(leaves(own).filter((path) => path.some((key) => !`${text}${recommended}`.includes(`${key}:`)))).toEqual([]);
    const diagnostics = await diagnosticsOf(
      edited({ linkerd: { values: { ...parse(text), ...ha, heartbeatResources } } }),
    );
    expect(diagnostics.filter(({ rule }) => rule === "values/unknown-key")).toEqual([]);
  });
});
