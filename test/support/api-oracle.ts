/** Compares the rules under `object/` with a real API server's dry run. */
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import pMap from "p-map";
import { expect } from "vitest";
import { Schema } from "../../src/checks/api/schema.js";
import { builtInKinds, isBuiltInGroup } from "../../src/checks/api/served.js";
import { Cidr } from "../../src/config/cidr.js";
import { Version } from "../../src/config/version.js";
import { applyObject, Refusal, unreadyObjects } from "../../src/kubernetes/manifests/objects.js";
import { administratorFrom, writeServerKeys } from "../../src/sandbox/api/keys.js";
import { findApi } from "../../src/sandbox/api/programs.js";
import { ApiServer } from "../../src/sandbox/api/server.js";
import { Services } from "../../src/sandbox/services.js";
import { issue, makeHubbleCa } from "../../src/state/certificates.js";
import { KubernetesApi } from "../../src/tools/kubernetes.js";
import { poll } from "../../src/tools/poll.js";
import { checkerFor, mutatedObjects, SERVICES, validObjects, variantOf } from "./mutated-objects.js";
import { toolchain } from "./programs.js";

/** These plugins look up other objects, which the rules under `object/` do not judge. */
const LOOKUPS = "ServiceAccount,Priority,RuntimeClass,NamespaceLifecycle";

const DAY_MS = 86_400_000;

const definition = () => variantOf("CustomResourceDefinition");

/** Runs `use` with an API server of its own, and a function that gives a client for any user name. */
export async function withApiServer(programs, use) {
  const folder = await mkdtemp(join(tmpdir(), "keelson-api-"));
  const services = new Services(folder, false);
  try {
    const ca = await makeHubbleCa(new Date());
    const credentials = await administratorFrom(ca);
    const server = new ApiServer(services, join(folder, "control-plane"));
    const makeKeys = async (directory) => {
      await writeServerKeys(directory, "localhost", ca);
      return { credentials, serverName: "localhost", flags: [`--disable-admission-plugins=${LOOKUPS}`] };
    };
    await server.start({ makeKeys }, Cidr.of(SERVICES), programs);
    const access = { credentials, serverName: "localhost", address: server.address };
    const as = async (user) => {
      const { certificate, key } = await issue(user, undefined, new Date(), Date.now() + DAY_MS, ca, "system:masters");
      return new KubernetesApi({ ...access, credentials: { ...credentials, cert: certificate, key } });
    };
    return await use(new KubernetesApi(access), as);
  } finally {
    await services.stopAll();
    await rm(folder, { recursive: true, force: true });
  }
}

/** The server accepts a StatefulSet whose pods and claims it will refuse, so those are asked about too. */
function offspringOf({ kind, metadata, spec }) {
  if (kind !== "StatefulSet") return [];
  const claims = spec.volumeClaimTemplates ?? [];
  const names = claims.map((claim) => claim?.metadata?.name);
  const own = (spec.template.spec?.volumes ?? []).filter((volume) => !names.includes(volume.name));
  const volumes = [...own, ...[...new Set(names)].map((name) => ({ name, emptyDir: {} }))];
  const { labels, annotations } = spec.template.metadata;
  const pod = { ...spec.template.spec, volumes, subdomain: spec.serviceName };
  return [
    { apiVersion: "v1", kind: "Pod", metadata: { name: `${metadata.name}-0`, labels, annotations }, spec: pod },
    ...claims.map((claim) => ({
      apiVersion: "v1",
      kind: "PersistentVolumeClaim",
      metadata: { name: "claim" },
      spec: claim?.spec,
    })),
  ];
}

async function refusalOf(api, object) {
  const answer = await applyObject(api, object, true);
  if (answer instanceof Refusal) return answer.reason;
  for (const child of offspringOf(object)) {
    const refusal = await refusalOf(api, child);
    if (refusal) return refusal;
  }
  return undefined;
}

/** The server's reason for refusing each object, or undefined. The CRD is created only once its own variants are done. */
export async function refusalsOf(api, objects) {
  const refusals = new Map();
  const ask = (some) =>
    pMap(some, async (object) => refusals.set(object, await refusalOf(api, object)), { concurrency: 4 });
  await ask(objects.filter(({ kind }) => kind !== "Widget"));
  // A dry run allocates no node port, and so does not look at the range.
  for (const object of objects.filter(
    (one) => !refusals.get(one) && one.spec?.type === "LoadBalancer" && !one.metadata.finalizers,
  )) {
    const answer = await applyObject(api, object);
    if (answer instanceof Refusal) refusals.set(object, answer.reason);
    else await api.remove(await api.pathOf(object, "default"));
  }
  await applyObject(api, definition());
  await poll(async () => (await unreadyObjects(api, [definition()])).length === 0 || undefined, {
    milliseconds: 30_000,
    interval: 50,
  });
  await poll(async () => api.forgetKinds() ?? api.pathOf(validObjects().at(-1), "default"), {
    milliseconds: 30_000,
    interval: 50,
  });
  await ask(objects.filter(({ kind }) => kind === "Widget"));
  return objects.map((object) => refusals.get(object));
}

/** Sorts variants by how the rules and the server differ. No variant exists in the server, so a warning is false too. */
export async function compare(minor, variants, refusals) {
  const check = await checkerFor(minor);
  const outcome = { refused: 0, falseAlarms: [], missed: [] };
  for (const [index, { object, change }] of variants.entries()) {
    const [finding] = check(object);
    if (refusals[index]) outcome.refused++;
    if (refusals[index] && !finding) outcome.missed.push(`${change} → ${refusals[index]}`);
    // The server accepts a number beyond 32 bits, and stores another.
    if (!refusals[index] && finding && !(finding.severity === "warning" && /32 bits/.test(finding.message)))
      outcome.falseAlarms.push(`${change} → ${finding.severity}: ${finding.message}`);
  }
  return outcome;
}

const OPENAPI_TYPES = {
  string: "string",
  base64: "string",
  boolean: "boolean",
  int32: "integer",
  int64: "integer",
  number: "number",
};

/** How the catalog's kinds and fields differ from the server's own OpenAPI document, and how many fields were compared. */
async function schemaDifferences(api, minor) {
  const { definitions, paths } = await api.get("/openapi/v2");
  const schema = Schema.of(minor);
  const [differences, seen] = [[], new Set()];
  let fields = 0;
  const visit = (notation, property, where) => {
    const type = schema.type(notation);
    const name = property.$ref?.split("/").at(-1);
    const theirs = definitions[name] ?? property;
    const differ = (ours, real) => String(ours) === String(real) || differences.push(`${where}: ${ours}, not ${real}`);
    if (type.is === "scalar" && OPENAPI_TYPES[type.scalar] && !name) differ(OPENAPI_TYPES[type.scalar], theirs.type);
    if (type.is === "map") visit(type.item, theirs.additionalProperties, where);
    if (type.is === "list") {
      const listType =
        theirs["x-kubernetes-list-type"] ?? (/merge/.test(theirs["x-kubernetes-patch-strategy"]) ? "map" : "atomic");
      const keys = theirs["x-kubernetes-list-map-keys"] ?? theirs["x-kubernetes-patch-merge-key"] ?? "";
      differ(
        type.keys?.map(([key]) => key),
        listType === "atomic" ? undefined : keys,
      );
      visit(type.item, theirs.items, where);
    }
    if (type.is !== "struct" || seen.has(`${type.name} ${name}`)) return;
    seen.add(`${type.name} ${name}`);
    differ([...type.fields.keys()].sort(), Object.keys(theirs.properties ?? {}).sort());
    for (const [key, field] of type.fields)
      if (theirs.properties?.[key] && ++fields) visit(field, theirs.properties[key], `${type.name}.${key}`);
  };
  const describe = (apiVersion, kind, namespaced) => `${apiVersion} ${kind} ${namespaced}`;
  const served = new Set();
  for (const [path, { patch }] of Object.entries(paths)) {
    const { group, version, kind } = patch?.["x-kubernetes-group-version-kind"] ?? {};
    if (!kind || !path.endsWith("{name}") || !isBuiltInGroup(group)) continue;
    const apiVersion = group ? `${group}/${version}` : version;
    served.add(describe(apiVersion, kind, path.includes("{namespace}")));
    const type = schema.typeNameOf({ apiVersion, kind });
    if (type) visit(type, patch.responses["200"].schema, kind);
  }
  // A review and a component's status are answers, which nothing can apply.
  const ours = builtInKinds(minor)
    .filter(({ kind }) => !/Review$|^ComponentStatus$/.test(kind))
    .map(({ apiVersion, kind, namespaced }) => describe(apiVersion, kind, namespaced));
  differences.push(...ours.filter((one) => !served.delete(one)), ...served);
  return { differences, fields };
}

/** Compares the schema, and every `step`th variant of the valid objects, with the server of one minor. */
export async function expectAgreement(wanted, step) {
  const programs = await findApi(toolchain, ["kube-apiserver"], new Version(1, wanted));
  const { minor } = Version.parse(programs.version);
  const valid = validObjects();
  const variants = mutatedObjects(minor, step);
  const [{ differences, fields }, refusals] = await withApiServer(programs, async (api) => [
    await schemaDifferences(api, minor),
    await refusalsOf(api, [...variants.map(({ object }) => object), ...valid]),
  ]);
  const { refused, missed, falseAlarms } = await compare(minor, variants, refusals);
  console.info(
    `${programs.version}: ${fields} fields; the server refuses ${refused} of ${variants.length} objects, and check finds ${refused - missed.length} of those`,
  );
  expect(differences).toEqual([]);
  expect(refusals.slice(variants.length).filter(Boolean)).toEqual([]);
  expect(falseAlarms).toEqual([]);
  expect(missed.length / refused, missed.slice(0, 20).join("\n")).toBeLessThan(0.05);
}
