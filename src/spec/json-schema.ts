import * as z from "zod/mini";
import { clusterSchema } from "./schema/cluster.js";
import { jsonSchemaParts } from "./schema/values.js";

/** The cluster file's JSON Schema, for editors. `check` is more lenient about spelling and much stricter on meaning. */
export function jsonSchema(): Record<string, unknown> {
  const schema = z.toJSONSchema(clusterSchema, { io: "input", unrepresentable: "any", metadata: jsonSchemaParts });
  return { ...schema, title: "Keelson cluster file", patternProperties: { "^x-": {} } };
}
