import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { failure } from "../errors.js";
import { createExclusively, readIfPresent } from "../tools/files.js";
import { configFolder, type Environment } from "../tools/folders.js";

/** The shortest passphrase that OpenTofu accepts. */
const SHORTEST = 16;

export interface PassphraseNeed {
  /** The state is in S3, where teammates must be able to decrypt it too. */
  readonly shared: boolean;
  /** `open` reads existing state, `create` writes new state, and `trial` is a plan that stores nothing. */
  readonly purpose: "open" | "create" | "dry-run";
  readonly notify: (message: string) => void;
}

export function randomPassphrase(): string {
  return randomBytes(32).toString("base64url");
}

/** The `option` that a program has passed, or else `KEELSON_PASSPHRASE`, or else the key in the user's configuration directory. */
export async function userPassphrase(
  env: Environment,
  { shared, purpose, notify }: PassphraseNeed,
  option?: string,
): Promise<string> {
  const given = option ?? env.KEELSON_PASSPHRASE;
  if (given !== undefined) {
    if (given.length >= SHORTEST) return given;
    const hint = `Use a passphrase of at least ${SHORTEST} characters, such as the output of \`openssl rand -base64 32\`.`;
    throw failure(
      "passphrase",
      `${option === undefined ? "KEELSON_PASSPHRASE" : "The passphrase option"} has ${given.length} characters`,
      hint,
    );
  }
  if (shared) {
    throw failure(
      "passphrase",
      "State in S3 needs KEELSON_PASSPHRASE",
      "Set KEELSON_PASSPHRASE to the passphrase that your team shares.",
    );
  }
  const file = join(configFolder(env), "state.key");
  if (purpose === "create" && (await createExclusively(file, `${randomPassphrase()}\n`))) {
    notify(`Created an encryption key for the state in ${file}. Back it up: the state cannot be read without it.`);
  }
  const key = (await readIfPresent(file))?.toString().trim();
  if (key) return key;
  if (purpose === "dry-run") return randomPassphrase();
  if (purpose === "create") {
    const hint = "Restore that file from your backup. If no cluster uses the key, delete the file to get a new one.";
    throw failure("passphrase", `The key file ${file} is empty`, hint);
  }
  const hint =
    "Restore that file from your backup, or set KEELSON_PASSPHRASE to the passphrase that the state was encrypted with.";
  throw failure("passphrase", `The state is encrypted, and there is no key in ${file}`, hint);
}
