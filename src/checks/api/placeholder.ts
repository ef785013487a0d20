import { valueAt } from "../../cluster/addons/release.js";
import { PLACEHOLDER } from "../../cluster/outputs.js";
import type { Path } from "../../config/diagnostic.js";
import type { Placed } from "../objects/placed.js";

/** Stands in for a secret value whose variable is not set. */
export const SECRET_PLACEHOLDER = PLACEHOLDER;

/** Whether a chart made this field from the placeholder, so that it says nothing about the real value. */
export function isPlaceholder({ source, written }: Placed, field: Path): boolean {
  const value =
    source.kind === "release" &&
    (source.release.secrets?.length || source.release.outputs?.length) &&
    valueAt(written, field);
  if (typeof value !== "string") return false;
  return [value, Buffer.from(value, "base64").toString()].some((text) => text.includes(SECRET_PLACEHOLDER));
}
