/** One plain object at a time. */
import { isDeepStrictEqual } from "node:util";
import type { Manifest, ManifestObject, ObjectName } from "../../cluster/addons/manifests.js";
import { isMapping } from "../../config/tree.js";
import { KeelsonError } from "../../errors.js";
import type { Condition, KubernetesApi, KubernetesObject } from "../../tools/kubernetes.js";
import { progressOf, type Workload } from "../../tools/workloads.js";
import { MASK } from "../addons/values.js";

/** Not the one for the mesh's namespaces, or each would remove the other's fields. */
const MANAGER = "keelson-manifests";
const AT_ONCE = 8;

export const describe = ({ kind, metadata: { namespace, name } }: ObjectName): string =>
  [kind, namespace, name].filter(Boolean).join("/");

export async function inBatches<T, R>(items: readonly T[], work: (item: T) => Promise<R>): Promise<R[]> {
  const results: R[] = [];
  for (let start = 0; start < items.length; start += AT_ONCE)
    results.push(...(await Promise.all(items.slice(start, start + AT_ONCE).map(work))));
  return results;
}

export async function findObject(api: KubernetesApi, object: ObjectName): Promise<KubernetesObject | undefined> {
  const path = await api.pathOf(object, "default");
  return path === undefined ? undefined : api.get(path);
}

/** Gives the object as the server would then have it, or its refusal. */
export async function applyObject(
  api: KubernetesApi,
  object: ManifestObject,
  dryRun = false,
): Promise<KubernetesObject | string> {
  const path = await api.pathOf(object, "default");
  if (!path) return `the cluster serves no ${object.kind} in ${object.apiVersion}`;
  // As kubectl does, it drops the namespace of an object that has none.
  const metadata =
    path.includes("/namespaces/") && object.kind !== "Namespace"
      ? object.metadata
      : { ...object.metadata, namespace: undefined };
  return api.apply(path, { ...object, metadata }, { manager: MANAGER, dryRun }).catch((error: unknown) => {
    if (!(error instanceof KeelsonError)) throw error;
    return withoutValues(error.message.replace(/^The Kubernetes API answered \S+ with status \d+: /, ""), object);
  });
}

/** The server quotes the value that it refuses, which may be a secret, or a whole pod's template. */
function withoutValues(refusal: string, { kind, data, stringData }: ManifestObject): string {
  const plain = refusal.replace(/, got .*/s, "").replace(/ value: .*: (?=[^:]*$)/s, " value: ");
  const secrets =
    kind === "Secret" ? [data, stringData].flatMap((fields) => Object.values(fields ?? {}).map(String)) : [];
  const advice = kind === "Job" && /immutable/.test(plain) ? ". Give the Job a new name" : "";
  return secrets.filter(Boolean).reduce((text, secret) => text.replaceAll(secret, MASK), plain) + advice;
}

/** A refusal that a pod which is starting can end: an operator that makes a CRD, or a webhook. */
export const needsAPod = (refusal: string): boolean =>
  /^the cluster serves no \S+ in [^/]*\.[^/]*\/|failed calling webhook|^Cannot reach/.test(refusal);

const BOOKKEEPING = /^(status|metadata\.(managedFields|resourceVersion|generation))$/;

/** The fields that differ, two levels deep. It gives no value, since any may be a secret. */
export function differingFields(before: unknown, after: unknown, path: readonly string[] = []): string[] {
  if (BOOKKEEPING.test(path.join(".")) || isDeepStrictEqual(before, after)) return [];
  if (path.length > 1 || !isMapping(before) || !isMapping(after)) return [path.join(".")];
  return Object.keys({ ...before, ...after }).flatMap((key) =>
    differingFields(before[key], after[key], [...path, key]),
  );
}

const AWAITED: Readonly<Record<string, string | undefined>> = {
  Job: "Complete",
  CustomResourceDefinition: "Established",
};

/** What is not ready yet. Without pods, only a CRD can become so. */
export async function unready(api: KubernetesApi, { objects }: Manifest, runsPods: boolean): Promise<string[]> {
  const kinds = ["CustomResourceDefinition", ...(runsPods ? ["Job", "Deployment", "StatefulSet", "DaemonSet"] : [])];
  const watched = objects.filter(
    ({ kind, apiVersion }) => kinds.includes(kind) && /^(apps|batch|apiextensions)[./]/.test(apiVersion),
  );
  const faults = await inBatches(watched, async (object) => {
    const live = await findObject(api, object);
    const awaited = AWAITED[object.kind];
    // A Job may be cleared away as soon as it is done.
    if (!live) return object.kind === "Job" ? [] : [`${describe(object)} is missing`];
    const conditions = (live as { status?: { conditions?: Condition[] | null } }).status?.conditions ?? [];
    const met = conditions.some(({ type, status }) => type === awaited && status === "True");
    const fault = awaited
      ? !met && `is not ${awaited.toLowerCase()}`
      : progressOf(`${object.kind.toLowerCase()}s`, live as Workload);
    return fault ? [`${describe(object)} ${fault}`] : [];
  });
  return faults.flat();
}
