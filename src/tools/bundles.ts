import { readFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { sha256 } from "./digest.js";

/** The path of a program that ships in Keelson's `dist/` as a separate file. */
export function bundlePath(
  name: `${"lab" | "edge-lab" | "libvirt-lab" | "lab-lock" | "provider-proxy" | "agent"}.mjs` | "enter.sh",
): string {
  return join(dirname(createRequire(import.meta.filename).resolve("keelson/package.json")), "dist", name);
}

/** The agent that this release of Keelson runs on edge instances. */
export async function agentBundle(): Promise<{ content: Buffer; digest: string }> {
  const content = await readFile(bundlePath("agent.mjs"));
  return { content, digest: sha256(content) };
}
