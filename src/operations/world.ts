import { chown, stat } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { Cluster } from "../cluster/model.js";
import type { Files } from "../render/files.js";
import type { Project } from "../spec/load.js";
import { type PassphraseNeed, userPassphrase } from "../state/passphrase.js";
import type { AwsSettings } from "../tools/aws/client.js";
import { runThroughSsm } from "../tools/aws/commands.js";
import { Instances } from "../tools/aws/instances.js";
import { type ChartSource, Charts } from "../tools/charts.js";
import { createExclusively } from "../tools/files.js";
import type { Environment } from "../tools/folders.js";
import type { Address } from "../tools/kubernetes.js";
import { PROVIDER_PACKAGE } from "../tools/programs.js";
import { Toolchain } from "../tools/toolchain.js";
import type { RunOptions } from "./events.js";

/** Everything outside that an operation touches. */
export interface World {
  /** Holds a folder for each cluster: its state, unless that is in S3, and OpenTofu's working files. */
  readonly folder: string;
  readonly lockFile: string;
  readonly toolchain: Toolchain;
  readonly aws: AwsSettings;
  readonly tofu: {
    /** The whole environment that OpenTofu starts from. */
    readonly env: Environment;
    /** Override files to put beside the rendered ones. */
    readonly overrides: Files;
    /** Where the provider comes from; nothing for OpenTofu's registry. */
    mirror(): Promise<string | undefined>;
  };
  readonly charts: ChartSource;
  /** Whether `up` goes on without a chart that cannot be had. */
  readonly chartsOptional: boolean;
  readonly machines: {
    /** What will never appear in this world, with the reason. Waiting for it is then a skipped step. */
    readonly lacking: Readonly<Partial<Record<"api" | "nodes" | "images" | "edges", string>>>;
    /** Called once the instances exist. */
    start(cluster: Cluster): Promise<void>;
    /** Called once the edges' instances exist, and the cluster lets their agents in. */
    startEdges(cluster: Cluster): Promise<void>;
    bootLog(cluster: Cluster, id: string): Promise<string>;
    /** Runs a command as root, and gives what it printed. A failure is a `KeelsonError`. */
    run(cluster: Cluster, id: string, command: readonly string[], signal?: AbortSignal): Promise<string>;
    /** What a person types to get a shell on a machine, and to end it. Nothing when it does not run. */
    commands(id: string): { readonly shell: string; readonly end: string } | undefined;
  };
  passphrase(need: PassphraseNeed): Promise<string>;
  /** Where to connect to reach an endpoint. */
  reach(endpoint: Address): Address;
}

export interface WorldOptions extends RunOptions {
  /** Default: the real one, as the environment describes it. */
  readonly world?: World;
}

export function toolchainFor({ onEvent, signal }: RunOptions): Toolchain {
  return new Toolchain({ signal, onProgress: (message) => onEvent?.({ type: "progress", message }) });
}

export function stateFolder(project: Project): string {
  return join(project.folder, ".keelson");
}

/** Makes the folder, and keeps it out of version control. */
export async function prepareStateFolder(folder: string): Promise<void> {
  const ignore = join(folder, ".gitignore");
  if (!(await createExclusively(ignore, "*\n")) || process.geteuid?.() !== 0) return;
  // After `sudo keelson up --sandbox --nodes`, the user must still be able to use it.
  const { uid, gid } = await stat(dirname(folder));
  for (const path of [folder, ignore]) await chown(path, uid, gid).catch(() => undefined);
}

/** The user's own AWS account, folders and network. */
export function realWorld(project: Project, options: RunOptions = {}): World {
  const toolchain = toolchainFor(options);
  return {
    folder: stateFolder(project),
    lockFile: project.lockFile,
    toolchain,
    aws: {},
    tofu: {
      env: process.env,
      overrides: new Map(),
      mirror: async () =>
        toolchain.installed(PROVIDER_PACKAGE) || toolchain.installer ? toolchain.providerMirror() : undefined,
    },
    charts: new Charts(process.env, toolchain, options.signal),
    chartsOptional: false,
    machines: {
      lacking: {},
      // EC2 starts them.
      start: () => Promise.resolve(),
      startEdges: () => Promise.resolve(),
      run: ({ aws }, id, command, signal) => runThroughSsm({ region: aws.region }, id, command, signal),
      bootLog: ({ aws }, id) => new Instances({ region: aws.region }).consoleOutput(id),
      commands: (id) => ({
        shell: `aws ssm start-session --target ${id}`,
        end: `aws ec2 terminate-instances --instance-ids ${id}`,
      }),
    },
    passphrase: (need) => userPassphrase(process.env, need),
    reach: (endpoint) => endpoint,
  };
}
