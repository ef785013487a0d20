import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { KeelsonError } from "../errors.js";
import { createExclusively, readIfPresent } from "../tools/files.js";
import { configFolder, type Environment } from "../tools/folders.js";

/** OpenTofu's least. */
const SHORTEST = 16;

export interface PassphraseNeed {
  /** The state is in S3, where others must be able to read it too. */
  readonly shared: boolean;
  /** `open` state that exists; `create` new state; or a `trial`, which stores nothing. */
  readonly purpose: "open" | "create" | "trial";
  readonly notify: (message: string) => void;
}

export function randomPassphrase(): string {
  return randomBytes(32).toString("base64url");
}

/** `KEELSON_PASSPHRASE`, or else the key in the user's configuration folder. */
export async function userPassphrase(env: Environment, { shared, purpose, notify }: PassphraseNeed): Promise<string> {
  const given = env.KEELSON_PASSPHRASE;
  if (given !== undefined) {
    if (given.length >= SHORTEST) return given;
    const hint = `Use ${SHORTEST} or more, such as the output of \`openssl rand -base64 32\`.`;
    throw new KeelsonError(`KEELSON_PASSPHRASE has ${given.length} characters`, hint);
  }
  if (shared) {
    throw new KeelsonError("State in S3 needs KEELSON_PASSPHRASE", "Set it to the passphrase that your team shares.");
  }
  const file = join(configFolder(env), "state.key");
  if (purpose === "create" && (await createExclusively(file, `${randomPassphrase()}\n`))) {
    notify(`Made a key for the state in ${file}. Back it up: without it, the state cannot be read.`);
  }
  const key = (await readIfPresent(file))?.toString().trim();
  if (key) return key;
  if (purpose === "trial") return randomPassphrase();
  const hint = "Restore that file from your backup, or set KEELSON_PASSPHRASE to what the state was encrypted with.";
  throw new KeelsonError(`The state is encrypted, and there is no key in ${file}`, hint);
}
