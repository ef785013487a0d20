/** What every kind of lab requires of the host. */
import { existsSync } from "node:fs";
import { join } from "node:path";
import { failure, type KeelsonError } from "../../../errors.js";
import { listOf } from "../../../words.js";

export const SYSTEM_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

/** Returns a reason if the user has disabled labs on this host. */
export function labsTurnedOff(): string | undefined {
  return process.env.KEELSON_NO_LABS ? "KEELSON_NO_LABS is set, so no lab starts" : undefined;
}

/** Returns an error if any of `programs` is not installed. `programs` maps each one to its Debian package. */
export function missingPrograms(purpose: string, programs: Readonly<Record<string, string>>): KeelsonError | undefined {
  const missing = Object.entries(programs).filter(
    ([program]) => !SYSTEM_PATH.split(":").some((folder) => existsSync(join(folder, program))),
  );
  if (missing.length === 0) return undefined;
  return failure(
    "tool-missing",
    `${purpose} needs ${listOf(missing.map(([program]) => program))}`,
    `On Debian or Ubuntu, run \`apt-get install ${missing.map(([, name]) => name).join(" ")}\`.`,
  );
}
