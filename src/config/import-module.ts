import { messageOf } from "../errors.js";
import { Unreadable } from "./problems.js";
import { defineCluster } from "./schema/cluster.js";
import { isMapping } from "./tree.js";

/** Runs a TypeScript cluster file and returns its default export. */
export async function importModule(file: string): Promise<unknown> {
  const { createJiti } = await import("jiti");
  const jiti = createJiti(file, {
    fsCache: false,
    moduleCache: false,
    interopDefault: false,
    // Lets the file load in a directory where the keelson package is not installed.
    virtualModules: { keelson: { defineCluster } },
  });
  let exported: unknown;
  try {
    exported = await jiti.import(file);
  } catch (error) {
    const message = `The file could not be run: ${messageOf(error).replace(/\s*\n\s*/g, " ")}`;
    throw new Unreadable("file/syntax", message, "Fix that error in the cluster file or in a module that it imports.");
  }
  const config: unknown = await (Object(exported) as { default?: unknown }).default;
  if (isMapping(config)) return config;
  const hint = "End the file with `export default defineCluster({ … })`.";
  throw new Unreadable("file/syntax", "The file's default export is not a cluster", hint);
}
