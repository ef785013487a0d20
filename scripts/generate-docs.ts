/** Rewrites the reference pages from the built CLI. */
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import type { RuleDescription } from "../src/checks/rules.js";
import { generatedDocs } from "./reference-docs.js";

function ask(command: string): object {
  return JSON.parse(
    execFileSync(process.execPath, ["dist/keelson.cjs", command, "--json"], { encoding: "utf8" }),
  ) as object;
}

const { rules } = ask("explain") as { rules: RuleDescription[] };
for (const [path, text] of generatedDocs(ask("schema"), rules)) writeFileSync(path, text);
