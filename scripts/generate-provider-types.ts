/** Rewrites the types of the resources in use from the AWS provider's schema: `npx jiti scripts/generate-provider-types.ts` */
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { AWS_PROVIDER, DATA_SOURCE_TYPES, RESOURCE_TYPES } from "../src/catalog/opentofu.js";
import { Toolchain } from "../src/tools/toolchain.js";

type Type = string | [string, Type | Record<string, Type>];
interface Schema {
  attributes?: Record<string, { type?: Type; required?: boolean; optional?: boolean; deprecated?: boolean }>;
  block_types?: Record<string, { block: Schema; min_items?: number }>;
}
type Schemas = Record<string, { block: Schema } | undefined>;

function printType(type: Type | undefined): string {
  if (typeof type === "string") return type === "bool" ? "boolean" : type;
  if (!type || type[0] === "object") return "never";
  return `${type[0] === "map" ? "Entries" : "Items"}<${printType(type[1] as Type)}>`;
}

function printSchema({ attributes = {}, block_types = {} }: Schema): string {
  const settable = Object.entries(attributes).filter(
    ([name, { required, optional, deprecated }]) => (required || optional) && !deprecated && name !== "tags_all",
  );
  const fields = [
    ...settable.map(([name, { type, required }]) => `${name}${required ? "" : "?"}: Argument<${printType(type)}>`),
    ...Object.entries(block_types).map(
      ([name, { block, min_items }]) => `${name}${min_items ? "" : "?"}: Nested<${printSchema(block)}>`,
    ),
  ];
  return `{ ${fields.join("; ")} }`;
}

function printInterface(name: string, types: readonly string[], schemas: Schemas): string {
  const rows = types.map((type) => `  ${type}: ${printSchema(schemas[type]?.block ?? {})};\n`);
  return `// biome-ignore format: one type a line\nexport interface ${name} {\n${rows.join("")}}\n`;
}

const toolchain = new Toolchain();
const folder = mkdtempSync(join(tmpdir(), "keelson-schema-"));
try {
  const tofu = await toolchain.find("tofu");
  writeFileSync(join(folder, "main.tf"), 'provider "aws" {}\n');
  await execa(tofu, ["init", `-plugin-dir=${await toolchain.providerMirror()}`], { cwd: folder });
  const { stdout } = await execa(tofu, ["providers", "schema", "-json"], { cwd: folder });
  const { provider_schemas } = JSON.parse(stdout) as { provider_schemas: Record<string, Record<string, Schemas>> };
  const { resource_schemas = {}, data_source_schemas = {} } = Object.values(provider_schemas)[0] ?? {};
  writeFileSync(
    new URL("../src/render/aws/provider.generated.ts", import.meta.url),
    `// Written by scripts/generate-provider-types.ts from ${AWS_PROVIDER.source} ${AWS_PROVIDER.version}.
import type { Argument, Entries, Items, Nested } from "../../format/hcl/syntax.js";

${printInterface("Resources", RESOURCE_TYPES, resource_schemas)}
${printInterface("DataSources", DATA_SOURCE_TYPES, data_source_schemas)}`,
  );
} finally {
  rmSync(folder, { recursive: true });
}
