import type { Path } from "../../config/diagnostic.js";
import { filesOf, manifestSet } from "../../config/folders.js";
import type { ChartValues, Json } from "../../config/schema/chart-values.js";
import type { Spec } from "../../config/schema/cluster.js";
import { sortedEntries } from "../../words.js";
import { AS_KUBERNETES_READS, documentsOf, textOf } from "../documents.js";
import { valueAt } from "./release.js";

export type ManifestObject = ChartValues & ObjectName;

export type ObjectName = {
  readonly apiVersion: string;
  readonly kind: string;
  readonly metadata: { readonly name: string; readonly namespace?: string };
};

/** Plain objects of the user's. */
export interface Manifest {
  readonly name: string;
  readonly path: Path;
  readonly after: readonly string[];
  /** In the order in which they are applied. */
  readonly objects: readonly ManifestObject[];
  /** What could not be read. `check` refuses a manifest that has any. */
  readonly faults: readonly string[];
}

/** Other objects live in these, or are of these. */
export const CONTAINERS = ["Namespace", "CustomResourceDefinition"];

/** A command resolves its cluster several times, and a manifest can be megabytes long. */
const parsed = new WeakMap<Buffer, Json[] | string>();

function itemsOf(document: Json): Json[] {
  const items = valueAt(document, ["items"]);
  return /List$/.test(String(valueAt(document, ["kind"]))) && Array.isArray(items) ? items : [document];
}

const lacking = (object: Json): string | undefined =>
  ["apiVersion", "kind", "metadata.name", "metadata.namespace"].find((key) => {
    const value = valueAt(object, key.split("."));
    if (key === "metadata.namespace" && !value) return false;
    return typeof value !== "string" || value === "";
  });

export function resolveManifests(spec: Spec, attachments: ReadonlyMap<string, Buffer>): Manifest[] {
  return sortedEntries(spec.manifests).map(([name, { path, after = [] }]) => {
    const objects: ManifestObject[] = [];
    const faults: string[] = [];
    for (const [file, bytes] of filesOf(manifestSet(name, path), attachments)) {
      const documents = parsed.get(bytes) ?? documentsOf(textOf(bytes), AS_KUBERNETES_READS);
      parsed.set(bytes, documents);
      if (typeof documents === "string") faults.push(`${file} ${documents}`);
      for (const [index, object] of (typeof documents === "string" ? [] : documents.flatMap(itemsOf)).entries()) {
        if (lacking(object)) faults.push(`Object ${index + 1} of ${file} has no ${lacking(object)} that is text`);
        else objects.push(object as ManifestObject);
      }
    }
    objects.sort((a, b) => Number(CONTAINERS.includes(b.kind)) - Number(CONTAINERS.includes(a.kind)));
    return { name, path: ["manifests", name], after, objects, faults };
  });
}

/** Whatever its version. */
export function identityOf({ apiVersion, kind, metadata: { name, namespace } }: ObjectName): string {
  return [apiVersion.split("/").slice(0, -1).join(), kind, namespace || "default", name].join("/");
}
