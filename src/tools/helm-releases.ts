/** Reads Helm's release records, which are Secrets. `helm list` shows no labels, and starts a process for each call. */
import { gunzipSync } from "node:zlib";
import { parseAllDocuments } from "yaml";
import { AS_KUBERNETES_READS } from "../cluster/documents.js";
import { LABEL } from "../cluster/names.js";
import { objectDocumentsOf } from "../cluster/object-documents.js";
import type { KubernetesApi, KubernetesObject } from "./kubernetes.js";

export interface ReleaseId {
  readonly name: string;
  readonly namespace: string;
}

/** The newest revision of a release. */
export interface Installed extends ReleaseId {
  readonly revision: number;
  /** Helm's status of the release, such as `deployed` or `pending-upgrade`. */
  readonly status: string;
  /** Whether Keelson installed the release. */
  readonly managed: boolean;
  /** Whether the release belongs to one of the optional add-ons. */
  readonly own?: boolean;
  readonly chartLabel: string | undefined;
  readonly hasSecrets: boolean;
  /** Decodes the record, which is too slow to do for every release in a cluster. */
  contents(): ReleaseContents;
}

export interface ReleaseContents {
  readonly revision: number;
  /** Helm's description of the last operation. After a failure, this is the reason. */
  readonly description: string;
  readonly chart?: ChartMetadata;
  readonly objects: readonly KubernetesObject[];
  readonly hooks: readonly KubernetesObject[];
}

interface ChartMetadata {
  readonly name: string;
  readonly version: string;
}

/** A release as Helm stores it, and as `--output=json` prints it. */
export interface ReleaseRecord {
  readonly version?: number;
  readonly info?: { readonly description?: string };
  readonly chart?: { readonly metadata?: ChartMetadata };
  readonly manifest?: string;
  readonly hooks?: readonly { readonly manifest: string }[];
}

type RecordSecret = KubernetesObject & { readonly data?: { readonly release?: string } };

/**
 * Lists the revisions that are not superseded, oldest first. After a failed upgrade, that includes the last deployed
 * one.
 */
export async function liveRevisions(api: KubernetesApi): Promise<Installed[]> {
  const secrets = await api.list<RecordSecret>("/api/v1/secrets", { labelSelector: "owner=helm,status!=superseded" });
  const revisions = secrets.map(({ metadata: { namespace = "", labels = {} }, data }): Installed => {
    const { name = "", version, status = "" } = labels;
    let contents: ReleaseContents | undefined;
    return {
      name,
      namespace,
      revision: Number(version),
      status,
      managed: LABEL.managed in labels,
      own: labels[LABEL.own] === "true",
      chartLabel: labels[LABEL.chart],
      hasSecrets: labels[LABEL.secretValues] === "true",
      contents() {
        contents ??= contentsOf(decodeRecord(data?.release ?? ""));
        return contents;
      },
    };
  });
  return revisions.sort((a, b) => a.revision - b.revision);
}

export function newestRevisions(revisions: readonly Installed[]): Installed[] {
  return [...new Map(revisions.map((one) => [`${one.namespace}/${one.name}`, one])).values()];
}

export async function installedReleases(api: KubernetesApi): Promise<Installed[]> {
  return newestRevisions(await liveRevisions(api));
}

/** Helm compresses the record and encodes it in base64, and the Secret encodes it once more. */
function decodeRecord(data: string): ReleaseRecord {
  return JSON.parse(gunzipSync(Buffer.from(atob(data), "base64")).toString()) as ReleaseRecord;
}

export function contentsOf({ version = 1, info, chart, manifest = "", hooks }: ReleaseRecord): ReleaseContents {
  return {
    revision: version,
    description: info?.description ?? "",
    chart: chart?.metadata,
    objects: objectsIn(manifest),
    hooks: hooks?.flatMap((hook) => objectsIn(hook.manifest)) ?? [],
  };
}

export function objectsIn(manifest: string): KubernetesObject[] {
  return writtenIn(manifest).filter(({ metadata }) => metadata?.name) as KubernetesObject[];
}

/** The objects of a manifest, with those that lack a name. */
export function writtenIn(manifest: string): Partial<KubernetesObject>[] {
  return manifest
    .split(/^(?=---$)/m)
    .flatMap(documentsIn)
    .flatMap((document) => flatten(document as Document));
}

/** Helm accepts what a manifest of Keelson's may not have, such as a repeated key or a 64-bit integer. */
function documentsIn(text: string): unknown[] {
  const documents = objectDocumentsOf(text);
  if (typeof documents !== "string") return documents;
  const lenient = parseAllDocuments(text, { logLevel: "silent", uniqueKeys: false, ...AS_KUBERNETES_READS });
  return [...lenient].map((document) => document.toJS());
}

type Document = (Partial<KubernetesObject> & { readonly items?: readonly Document[] | null }) | null;

/** A `kind: List` is not an object on the server. Helm applies its items. */
function flatten(document: Document): Partial<KubernetesObject>[] {
  if (Array.isArray(document?.items) && document.kind?.endsWith("List")) return document.items.flatMap(flatten);
  return (document?.kind || document?.metadata) && document.kind !== "List" ? [document] : [];
}
