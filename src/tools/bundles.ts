import { readFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { sha256 } from "./digest.js";

/** The path of one of Keelson's programs that is a file of its own. */
export function bundlePath(
  name: `${"lab" | "edge-lab" | "libvirt-lab" | "lab-lock" | "provider-proxy" | "agent"}.mjs` | "enter.sh",
): string {
  return join(dirname(createRequire(import.meta.filename).resolve("keelson/package.json")), "dist", name);
}

/** This Keelson's program for the edges. */
export async function agentBundle(): Promise<{ content: Buffer; digest: string }> {
  const content = await readFile(bundlePath("agent.mjs"));
  return { content, digest: sha256(content) };
}
