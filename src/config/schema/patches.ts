import * as z from "zod/mini";
import { chartValues } from "./chart-values.js";
import { option, scalarOrMapping, text } from "./values.js";

/** `checks/patches.ts` requires exactly one of the two forms. */
const patch = z.strictObject({
  file: option(text, "The path of a file with one or more YAML documents."),
  inline: option(
    scalarOrMapping(text, chartValues),
    "The patch itself: YAML documents as text, or one document as a mapping.",
  ),
});

export const patches = z.array(patch);
export type PatchSpec = z.output<typeof patch>;

export const kubeadm = z.strictObject({
  patches: option(
    patches,
    "Patches for kubeadm's configuration or for a control-plane Pod. Each document's `kind` says what it is merged into.",
  ),
});
