import * as z from "zod/mini";
import { chartValues } from "./chart-values.js";
import { option, scalarOrMapping, text } from "./values.js";

/** `checks/patches.ts` demands exactly one of its two forms. */
const patch = z.strictObject({
  file: option(text, "A file of one or more YAML documents."),
  inline: option(scalarOrMapping(text, chartValues), "Such documents as text, or one as a mapping."),
});

export const patches = z.array(patch);
export type PatchSpec = z.output<typeof patch>;

export const kubeadm = z.strictObject({
  patches: option(patches, "Merged into kubeadm's configuration or a control-plane Pod, each document by its `kind`."),
});
