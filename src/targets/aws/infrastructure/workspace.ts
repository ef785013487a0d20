import { rm } from "node:fs/promises";
import { join } from "node:path";
import { AWS_PROVIDER } from "../../../catalog/opentofu.js";
import type { AwsCluster } from "../../../cluster/model.js";
import { KeelsonError, messageOf } from "../../../errors.js";
import { type Files, HEADER } from "../../../format/files.js";
import { printHcl } from "../../../format/hcl/print.js";
import { Blocks, type Declaration, ref } from "../../../format/hcl/syntax.js";
import { FOLDER_VARIABLE, OWNER_VARIABLE } from "../../../render/aws/main.js";
import type { KeyDerivation } from "../../../state/key-derivation.js";
import { STATE_FILE } from "../../../state/store.js";
import type { Found } from "../../../tools/aws/inventory/inventory.js";
import { readIfPresent } from "../../../tools/files.js";
import type { Environment } from "../../../tools/folders.js";
import { Tofu } from "../../../tools/tofu.js";
import { writeFiles } from "../../../tools/write-files.js";
import type { AwsSession } from "../context.js";

/** Settings meant for the user's own modules, which would make OpenTofu do other than what was shown. */
const FOREIGN_VARIABLES = /^(TF_CLI_ARGS.*|TF_WORKSPACE|TF_DATA_DIR|KEELSON_PASSPHRASE)$/;

/** The folder in which OpenTofu runs for one cluster. */
export class Workspace {
  readonly tofu: Tofu;
  readonly #session: AwsSession;
  readonly #cluster: AwsCluster;

  private constructor(session: AwsSession, cluster: AwsCluster, program: string, base: Environment) {
    this.#session = session;
    this.#cluster = cluster;
    const secrets = cluster.releases.flatMap(({ secrets = [] }) => secrets.map(({ variable }) => variable));
    const inherited = Object.entries(base).filter(([name]) => {
      if (name.startsWith("TF_VAR_")) return cluster.aws.extraTofu.length > 0;
      return !FOREIGN_VARIABLES.test(name) && (name.startsWith("AWS_") || !secrets.includes(name));
    });
    const env = {
      ...Object.fromEntries(inherited),
      TF_IN_AUTOMATION: "1",
      TF_ENCRYPTION: encryption(session.passphrase, session.world.keyDerivation),
      [`TF_VAR_${OWNER_VARIABLE}`]: session.owner,
      [`TF_VAR_${FOLDER_VARIABLE}`]: session.project.folder,
    };
    this.tofu = new Tofu({ program, folder: session.workFolder, env: async () => env, signal: session.run.signal });
  }

  static async prepare(session: AwsSession, cluster: AwsCluster, module: Files): Promise<Workspace> {
    const { world, workFolder } = session;
    const program = await world.toolchain.find("tofu");
    const workspace = new Workspace(session, cluster, program, await world.tofu.environment(cluster, workFolder));
    await rescueState(session);
    await workspace.write(module);
    await workspace.#init();
    return workspace;
  }

  async #init(): Promise<void> {
    const { mirror, registry, reusesInit } = this.#session.world.tofu;
    const folder = await mirror();
    // The user's own files can call modules, whose providers change without any change here.
    const known = reusesInit && this.#cluster.aws.extraTofu.length === 0 && !this.#session.record?.extraTofu;
    const inputs = known ? JSON.stringify([AWS_PROVIDER, printHcl([backend(this.#cluster)])]) : undefined;
    await this.tofu.initOnce(folder, inputs, (error) => {
      // The user's own files, or what they once made, may need other providers than the mirror's one.
      if (!/Failed to (query|resolve) .*provider/.test(messageOf(error))) throw error;
      if (registry) return this.tofu.init(undefined);
      throw new KeelsonError(
        messageOf(error),
        "The sandbox has only the AWS provider. Rehearse without the files that need others.",
      );
    });
  }

  /** Makes the folder hold this module. `lost` resources are imported by its next plan. */
  async write(module: Files, lost: readonly Found[] = []): Promise<void> {
    const imports = lost.map(({ address = "", id }) => ({
      type: "import",
      labels: [],
      body: { to: ref(address), id },
    }));
    const own = `${HEADER}\n\n${printHcl([backend(this.#cluster), ...imports])}`;
    const { workFolder, world } = this.#session;
    await writeFiles(workFolder, new Map([...module, ["state.tf", own], ...world.tofu.overrides]));
  }
}

function backend({ state }: AwsCluster): Declaration {
  const settings = state
    ? { bucket: state.bucket, key: `${state.folder}/${STATE_FILE.tofu}`, region: state.region, use_lockfile: true }
    : { path: `../${STATE_FILE.tofu}` };
  return { type: "terraform", labels: [], body: { backend: new Blocks([settings], [state ? "s3" : "local"]) } };
}

/** The names are part of the stored format: OpenTofu finds a state's key by them. */
function encryption(passphrase: string, { pbkdf2 }: KeyDerivation): string {
  const enforced = { method: ref("method.aes_gcm.keelson"), enforced: true };
  return printHcl([
    { type: "key_provider", labels: ["pbkdf2", "keelson"], body: { passphrase, ...pbkdf2 } },
    { type: "method", labels: ["aes_gcm", "keelson"], body: { keys: ref("key_provider.pbkdf2.keelson") } },
    { type: "state", labels: [], body: enforced },
    { type: "plan", labels: [], body: enforced },
  ]);
}

/** When OpenTofu cannot store its state, it leaves it in the working folder, encrypted like the stored one. */
async function rescueState({ workFolder, store, run }: AwsSession): Promise<void> {
  const path = join(workFolder, "errored.tfstate");
  const unsaved = await readIfPresent(path);
  if (!unsaved) return;
  const [rescued, stored] = [envelopeOf(unsaved), envelopeOf(await store.read(STATE_FILE.tofu))];
  if (!rescued || (stored && (stored.lineage !== rescued.lineage || stored.serial > rescued.serial))) {
    throw new KeelsonError(
      `${path} holds state that OpenTofu could not save, and the stored state has moved on since`,
      "Move that file away and run this again: Keelson finds what the state lacks by its tags.",
    );
  }
  await store.write(STATE_FILE.tofu, unsaved);
  await rm(path);
  run.notify("Stored the state that OpenTofu could not save last time.");
}

function envelopeOf(state: Buffer | undefined): { serial: number; lineage: string } | undefined {
  try {
    return JSON.parse(state?.toString() ?? "") as { serial: number; lineage: string };
  } catch {
    return undefined;
  }
}
