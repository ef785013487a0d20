import { createRequire } from "node:module";
import { dirname, join } from "node:path";

/** The path of one of Keelson's programs that is bundled by itself. */
export function bundlePath(name: "lab"): string {
  return join(dirname(createRequire(import.meta.filename).resolve("keelson/package.json")), "dist", `${name}.mjs`);
}
