import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Ajv } from "ajv";
import { execa } from "execa";
import { describe, expect, test } from "vitest";
import { parse, parseAllDocuments } from "yaml";
import { pinsOf, resolve } from "../src/cluster/resolve.js";
import { render } from "../src/index.js";
import { diffValues, finalValues } from "../src/operations/addons/values.js";
import { compile } from "../src/operations/compile.js";
import { ensureMeshCertificates } from "../src/state/certificates.js";
import { needs } from "./support/programs.js";
import { diagnosticsOf, EXAMPLE, edited, folderWith, projectOf, ROOT } from "./support/project.js";

const DAY = 86_400_000;
const FULL = {
  "pools.general.count": 3,
  cilium: { ingress: { default: true, mode: "shared" }, hubble: { ui: true } },
  linkerd: {
    ha: true,
    namespaces: ["shop"],
    heartbeat: { enabled: true, prometheusUrl: "http://prometheus.example:9090" },
  },
};

const filesOf = async (changes) => render(await projectOf(edited(changes)));
const valuesOf = async (release, changes = {}) => parse((await filesOf(changes)).get(`addons/${release}/values.yaml`));
const leaves = (value, path = []) =>
  value?.constructor === Object ? Object.entries(value).flatMap(([key, item]) => leaves(item, [...path, key])) : [path];

describe("the computed values", () => {
  test("Cilium agrees with the layers below, and changes for Linkerd unasked", async () => {
    const plain = await valuesOf("cilium");
    expect(plain).toMatchObject({
      kubeProxyReplacement: true,
      k8sServicePort: 6443,
      ipam: { mode: "kubernetes" },
      MTU: 9001,
      operator: { replicas: 2 },
    });
    expect([plain.socketLB, plain.ingressController]).toEqual([undefined, undefined]);
    expect((await valuesOf("cilium", { pools: undefined })).operator.replicas).toBe(1);
    expect(await valuesOf("cilium", FULL)).toMatchObject({
      socketLB: { hostNamespaceOnly: true },
      ingressController: { enabled: true, default: true, loadbalancerMode: "shared", enforceHttps: true },
      hubble: { relay: { enabled: true }, ui: { enabled: true }, tls: { auto: { method: "cronJob" } } },
    });
  });

  test("the heartbeat is off until asked for, and then has a schedule that depends only on the name", async () => {
    const linkerd = (changes) => valuesOf("linkerd-control-plane", changes);
    expect(await linkerd({ linkerd: true })).toEqual({
      clusterNetworks: "10.244.0.0/16,10.96.0.0/16,10.10.0.0/16",
      disableHeartBeat: true,
    });
    const on = await linkerd(FULL);
    expect(on.heartbeatResources).toEqual({
      cpu: { request: "100m", limit: "1" },
      memory: { request: "50Mi", limit: "250Mi" },
    });
    expect(on.heartbeatSchedule).toMatch(/^[1-5]?\d (1?\d|2[0-3]) \* \* \*$/);
    expect((await linkerd({ ...FULL, name: "other" })).heartbeatSchedule).not.toBe(on.heartbeatSchedule);
    expect(
      (await linkerd({ linkerd: { heartbeat: { enabled: true, schedule: "16 8 * * * " } } })).heartbeatSchedule,
    ).toBe("16 8 * * *");
  });

  test("the user's merge over Keelson's, with the types that Helm would read", async () => {
    const text = `${EXAMPLE}cilium:\n  values:\n    operator: { prometheus: { enabled: yes } }\n    podLabels: { a: "yes", b: "1.10" }\n    tolerations: null\n`;
    expect(parse(render(await projectOf(text)).get("addons/cilium/values.yaml"))).toMatchObject({
      operator: { replicas: 2, prometheus: { enabled: true } },
      podLabels: { a: "yes", b: "1.10" },
      tolerations: null,
    });
    expect(await diagnosticsOf(text.replace('"1.10"', "1.10"))).toMatchObject([
      { path: "cilium.values.podLabels.b", hint: expect.stringContaining('"1.10"') },
    ]);
  });

  test("only Spot pools bring the termination handler, and no rendered file holds a key", async () => {
    const releases = async (changes) =>
      [...(await filesOf(changes)).keys()]
        .filter((path) => path.endsWith("/values.yaml"))
        .map((path) => path.split("/")[1]);
    expect(await releases({ pools: undefined })).toEqual(["aws-cloud-controller-manager", "cilium"]);
    expect(await valuesOf("aws-node-termination-handler")).toMatchObject({
      enableRebalanceDraining: true,
      daemonsetNodeSelector: { "keelson/capacity": "spot" },
    });
    const files = await filesOf(FULL);
    expect([...files.values()].join()).not.toContain("BEGIN");
    expect(
      parseAllDocuments(files.get("addons/linkerd-control-plane/resources.yaml")).map((one) => one.toJS().metadata),
    ).toMatchObject([
      {
        name: "linkerd",
        labels: {
          "config.linkerd.io/admission-webhooks": "disabled",
          "pod-security.kubernetes.io/enforce": "privileged",
        },
      },
      {
        name: "shop",
        labels: { "pod-security.kubernetes.io/enforce": "privileged" },
        annotations: { "linkerd.io/inject": "enabled" },
      },
    ]);
  });

  test("a pinned version stays until it is refreshed, and then only within its minor", async () => {
    const { spec, cluster } = compile(await projectOf(EXAMPLE));
    const lock = pinsOf(cluster, 1);
    lock.charts.cilium = { ...lock.charts.cilium, version: "1.19.1", digest: "a".repeat(64) };
    const chart = (refresh) =>
      resolve(spec, new Map(), lock, refresh).releases.find(({ name }) => name === "cilium").chart;
    expect([chart(false), chart(true)]).toMatchObject([
      { version: "1.19.1", digest: "a".repeat(64) },
      { version: "1.19.6", digest: undefined },
    ]);
  });
});

describe("upstream's own values and schemas", () => {
  const upstream = (context, path) => {
    const file = join(ROOT, "../shared/upstream", path);
    if (!existsSync(file)) context.skip("needs the upstream charts' values in ../shared/upstream");
    return readFileSync(file, "utf8");
  };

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

describe("Linkerd's certificates", () => {
  const now = new Date();
  const after = (days) => new Date(now.getTime() + days * DAY);

  test("OpenSSL verifies each chain, for its purpose and name", async (context) => {
    needs(context, "openssl", "openssl", "version");
    const first = await ensureMeshCertificates(undefined, after(-320));
    const mesh = await ensureMeshCertificates(first, now);
    const cwd = folderWith({
      root: first.anchor.certificate,
      ...Object.fromEntries(
        Object.entries(mesh).flatMap(([name, pair]) => [
          [name, pair.certificate],
          [`${name}.key`, pair.key],
        ]),
      ),
    });
    const openssl = async (...args) => (await execa("openssl", args, { cwd, reject: false, all: true })).all;
    const verify = (...args) => openssl("verify", "-x509_strict", "-CAfile", "root", ...args);
    expect(await verify("issuer")).toBe("issuer: OK");
    expect(await openssl("x509", "-in", "issuer", "-noout", "-text")).toMatch(
      /ecdsa-with-SHA256[\s\S]*identity\.linkerd\.cluster\.local[\s\S]*P-256[\s\S]*CA:TRUE, pathlen:0/,
    );
    for (const [name, host] of Object.entries({
      proxyInjector: "proxy-injector",
      profileValidator: "sp-validator",
      policyValidator: "policy-validator",
    })) {
      expect(await verify("-purpose", "sslserver", "-verify_hostname", `linkerd-${host}.linkerd.svc`, name)).toBe(
        `${name}: OK`,
      );
      expect(await verify("-verify_hostname", "other.linkerd.svc", name)).toContain("mismatch");
    }
    for (const name of Object.keys(mesh))
      expect(await openssl("pkey", "-in", `${name}.key`, "-pubout")).toBe(
        await openssl("x509", "-in", name, "-noout", "-pubkey"),
      );
  });

  test("are renewed within 60 days of their end, never past the anchor's, and the anchor never", async () => {
    const first = await ensureMeshCertificates(undefined, now);
    const changed = (a, b) => Object.keys(a).filter((name) => a[name].certificate !== b[name].certificate);
    expect(changed(first, await ensureMeshCertificates(first, after(304)))).toEqual([]);
    expect(changed(first, await ensureMeshCertificates(first, after(306)))).toEqual([
      "issuer",
      "proxyInjector",
      "profileValidator",
      "policyValidator",
    ]);
    const last = await ensureMeshCertificates(first, after(3620));
    expect([last.anchor, changed(last, await ensureMeshCertificates(last, after(3630)))]).toEqual([first.anchor, []]);
  });
});

test.for([
  { DB_PASS: "hunter2" },
  { adminPwd: "hunter2" },
  { url: "root:hunter2@tcp(db)/x" },
  { list: [{ name: "a", key: "hunter2" }] },
])("%j is masked", (values) => {
  expect(diffValues({}, values)).toMatchObject([{ after: "(secret)" }]);
});

test("a difference of values shows what is harmless, and masks the rest", () => {
  const before = { image: { tag: "1" }, db: { password: "old-one" }, gone: 1, same: "x" };
  const after = {
    image: { tag: "2" },
    db: { password: "new-one" },
    env: [{ name: "TOKEN", value: "hidden" }],
    url: "postgres://u:hidden@db",
    same: "x",
  };
  expect(diffValues(before, after)).toEqual([
    { path: "db.password", before: "(secret)", after: "(secret)" },
    { path: "env", after: "(secret)" },
    { path: "gone", before: "1" },
    { path: "image.tag", before: '"1"', after: '"2"' },
    { path: "url", after: "(secret)" },
  ]);
});
