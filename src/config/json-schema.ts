import * as z from "zod/mini";
import { clusterSchema } from "./schema/cluster.js";
import { jsonSchemaParts } from "./schema/values.js";

/**
 * The cluster file's JSON Schema, for editors. `check` accepts more spellings than the schema, and applies many more
 * rules.
 */
export function jsonSchema(): Record<string, unknown> {
  const schema = z.toJSONSchema(clusterSchema, { io: "input", unrepresentable: "any", metadata: jsonSchemaParts });
  const object = (rest: object): object => ({ type: "object", ...rest });
  const talos = object({ properties: { distribution: { const: "talos" } } });
  const onAws = {
    if: { properties: { kubernetes: talos } },
    else: {
      required: ["aws", "api"],
      properties: {
        api: object({ required: ["allowCidrs"] }),
        pools: object({ additionalProperties: object({ required: ["instanceTypes"] }) }),
      },
    },
  };
  return { ...schema, ...onAws, title: "Keelson cluster file", patternProperties: { "^x-": {} } };
}
