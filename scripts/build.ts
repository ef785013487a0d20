/** Bundles the CLI and the library into `dist/`. */
import { execFileSync } from "node:child_process";
import { rmSync } from "node:fs";
import { type BuildOptions, build } from "esbuild";
import manifest from "../package.json" with { type: "json" };

/** What `check` needs is bundled, to spare it Node's module resolution. The rest is loaded on demand. */
const BUNDLED = ["commander", "fastest-levenshtein", "ipaddr.js", "picocolors", "yaml", "zod"];

const common: BuildOptions = {
  bundle: true,
  platform: "node",
  target: "node20.19",
  loader: { ".sh": "text", ".py": "text", ".service": "text", ".timer": "text" },
  logLevel: "warning",
};

rmSync("dist", { recursive: true, force: true });
await Promise.all([
  build({ ...common, entryPoints: ["src/index.ts"], outfile: "dist/index.js", format: "esm", packages: "external" }),
  build({
    ...common,
    entryPoints: ["src/cli/main.ts"],
    outfile: "dist/keelson.cjs",
    // Node starts a CommonJS file faster than a module.
    format: "cjs",
    external: Object.keys(manifest.dependencies).filter((name) => !BUNDLED.includes(name)),
    banner: { js: "#!/usr/bin/env node" },
    minifySyntax: true,
    minifyWhitespace: true,
    lineLimit: 200,
  }),
]);
execFileSync("tsc", ["--project", "tsconfig.build.json"], { stdio: "inherit" });
