import { documentsOf, type Patch } from "../cluster/documents.js";
import type { Spec } from "../config/schema/cluster.js";
import { isMapping } from "../config/tree.js";
import type { Finding } from "./rule.js";

/** Checks the form of a patch, for kubeadm and Talos alike. */
export function* patchFault({ path, text }: Patch, spec: Spec, example: string): Generator<Finding> {
  const item = path.slice(0, -1);
  const written = Object(item.reduce<unknown>((value, key) => Object(value)[key], spec)) as object;
  const documents = documentsOf(text);
  if ("file" in written === "inline" in written)
    yield {
      path: item,
      message: "A patch needs either file or inline",
      hint: "Give the patch exactly one of `file` and `inline`.",
      reads: [item],
    };
  else if (typeof documents === "string")
    yield { path, message: `The patch ${documents}`, hint: "Fix the patch's YAML." };
  else if (!documents.every(isMapping)) {
    const hint = `Write the keys as they appear in the configuration, such as \`${example}\`. A list of JSON Patch operations is not supported.`;
    yield { path, message: "The patch has a document that is not a mapping", hint };
  }
}
