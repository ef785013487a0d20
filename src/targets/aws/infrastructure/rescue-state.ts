import { rm } from "node:fs/promises";
import { join } from "node:path";
import type { Session } from "../../../engine/session.js";
import { failure } from "../../../errors.js";
import { STATE_FILE } from "../../../state/store.js";
import { readIfPresent } from "../../../tools/files.js";

/** The fields of an encrypted state that are readable without its key. */
interface Envelope {
  readonly serial: number;
  readonly lineage: string;
}

/**
 * When OpenTofu cannot store its state, it leaves the state in the working directory, encrypted like the stored one.
 * Storing that file finishes the write of an earlier run, whose plan was confirmed.
 */
export async function rescueState(session: Session): Promise<void> {
  const { workFolder, store, run } = session;
  const path = join(workFolder, "errored.tfstate");
  const unsaved = await readIfPresent(path);
  if (!unsaved) return;
  const [rescued, stored] = [envelopeOf(unsaved), envelopeOf(await store.read(STATE_FILE.tofu))];
  if (!rescued) {
    // A full disk leaves this file empty or cut off, and no part of such a file can be decrypted.
    if (!stored) await fallBackToBackup(session);
    await rm(path);
    run.notify(
      "OpenTofu could not save its state in the last run. Keelson finds its own resources again by their tags. If that run created resources from your .tf files, import or delete them by hand.",
    );
    return;
  }
  if (stored && (stored.lineage !== rescued.lineage || stored.serial > rescued.serial)) {
    throw failure(
      "state-damaged",
      `${path} holds state that OpenTofu could not save, and the stored state has changed since`,
      "Move that file away, and run the command again. Keelson finds what the state lacks by its tags.",
    );
  }
  await store.write(STATE_FILE.tofu, unsaved);
  await rm(path);
  run.notify("Stored the state that OpenTofu could not save in the last run.");
}

/** OpenTofu overwrites a local state in place, so the same full disk has cut off that file too. */
async function fallBackToBackup({ store }: Session): Promise<void> {
  const backup = await store.read(STATE_FILE.tofuBackup);
  await (backup && envelopeOf(backup) ? store.write(STATE_FILE.tofu, backup) : store.remove(STATE_FILE.tofu));
}

function envelopeOf(state: Buffer | undefined): Envelope | undefined {
  try {
    return JSON.parse(state?.toString() ?? "") as Envelope;
  } catch {
    return undefined;
  }
}
