/** The user's own YAML for other programs: patches and manifests. */
import { type ParseOptions, parseAllDocuments, type SchemaOptions } from "yaml";
import { toText } from "../spec/decode.js";
import type { Path } from "../spec/diagnostic.js";
import type { Json } from "../spec/schema/chart-values.js";
import type { PatchSpec } from "../spec/schema/patches.js";

export interface Patch {
  readonly path: Path;
  readonly text: string;
}

export function textOf(bytes: Buffer): string {
  try {
    return toText(bytes);
  } catch {
    return bytes.toString();
  }
}

export function resolvePatches(
  at: Path,
  written: readonly PatchSpec[] | undefined,
  attachments: ReadonlyMap<string, Buffer>,
): Patch[] {
  return (written ?? []).map(({ file, inline = "" }, index) => {
    const path = [...at, "patches", index, file === undefined ? "inline" : "file"];
    if (file === undefined) return { path, text: typeof inline === "string" ? inline : JSON.stringify(inline) };
    return { path, text: textOf(attachments.get(file) ?? Buffer.alloc(0)) };
  });
}

/** YAML 1.1, in which `0644` is octal and `no` is false, less its dates and times, which stay text. */
export const AS_KUBERNETES_READS: SchemaOptions = {
  schema: "yaml-1.1",
  customTags: (tags) =>
    tags.filter((tag) => typeof tag === "string" || !(tag.tag.endsWith(":timestamp") || tag.format === "TIME")),
};

/** The documents of a YAML text, or what is wrong with it. The fault never quotes the text, which may hold secrets. */
export function documentsOf(text: string, options: SchemaOptions & ParseOptions = {}): Json[] | string {
  const documents = [...parseAllDocuments(text, { logLevel: "silent", ...options })];
  const error = documents.flatMap(({ errors }) => errors)[0];
  if (error)
    return `is not YAML at its line ${error.linePos?.[0].line} (${error.code.toLowerCase().replaceAll("_", " ")})`;
  try {
    return documents.map((document) => document.toJS() as Json).filter((value) => value !== null);
  } catch {
    return "has an alias that cannot be resolved";
  }
}
