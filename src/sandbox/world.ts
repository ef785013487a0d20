import { join } from "node:path";
import type { RunOptions } from "../engine/events.js";
import { localWorld } from "../engine/world.js";
import type { ClusterWorld } from "../kubernetes/workloads.js";
import type { AwsSettings } from "../tools/aws/client.js";
import type { BaseManifest } from "./folder.js";
import { derivationFor } from "./shortcuts.js";
import { SandboxWorkloads } from "./workloads.js";

export const lockFileIn = (folder: string): string => join(folder, "sandbox.lock");

/** A sandbox has its own state, lock file and passphrase. Without `aws`, the state is always kept on disk. */
export function sandboxWorld(
  folder: string,
  { passphrase, shortcuts = false }: BaseManifest,
  aws: AwsSettings | undefined,
  { onEvent, signal }: RunOptions,
): ClusterWorld {
  const paths = { folder: join(folder, "state"), lockFile: lockFileIn(folder) };
  return {
    ...localWorld(paths, aws, { onEvent, signal }),
    passphrase: () => Promise.resolve(passphrase),
    keyDerivation: derivationFor(shortcuts),
    workloads: new SandboxWorkloads(),
  };
}
