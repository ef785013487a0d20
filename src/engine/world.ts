import { chown, stat } from "node:fs/promises";
import { dirname, join } from "node:path";
import { IMAGE_FACTORY } from "../catalog/talos.js";
import type { HostFacts } from "../checks/talos/host.js";
import type { AwsCluster } from "../cluster/model.js";
import type { TalosCluster } from "../cluster/talos/model.js";
import type { Project } from "../config/load.js";
import type { Version } from "../config/version.js";
import type { Files } from "../format/files.js";
import { type KeyDerivation, SLOW_DERIVATION } from "../state/key-derivation.js";
import { type PassphraseNeed, userPassphrase } from "../state/passphrase.js";
import type { AwsSettings } from "../tools/aws/client.js";
import { runThroughSsm } from "../tools/aws/commands.js";
import { Instances } from "../tools/aws/instances.js";
import { type ChartSource, Charts } from "../tools/charts.js";
import { type Command, commandOf } from "../tools/command.js";
import { createExclusively } from "../tools/files.js";
import { cacheFolder, type Environment } from "../tools/folders.js";
import type { Address } from "../tools/kubernetes.js";
import { lookAtOwnComputer, type OwnComputer } from "../tools/libvirt/facts.js";
import { PROVIDER_PACKAGE } from "../tools/programs.js";
import { type ImageSource, TalosImages } from "../tools/talos/images.js";
import { Toolchain } from "../tools/toolchain.js";
import type { RunOptions } from "./events.js";

/** Everything outside that an operation touches. */
export interface World {
  /** Holds a folder for each cluster: its state, unless that is in S3, and OpenTofu's working files. */
  readonly folder: string;
  readonly lockFile: string;
  readonly toolchain: Toolchain;
  readonly charts: ChartSource;
  /** Whether `up` goes on without a chart that cannot be had. */
  readonly chartsOptional: boolean;
  readonly machines: {
    /** What will never appear in this world, with the reason. Waiting for it is then a skipped step. */
    readonly lacking: Readonly<Partial<Record<"api" | "nodes" | "images" | "edges" | "guests", string>>>;
  };
  passphrase(need: PassphraseNeed): Promise<string>;
  readonly keyDerivation: KeyDerivation;
  /** One that `secretValues` names. */
  variable(name: string): string | undefined;
  /** Where to connect to reach an endpoint. */
  reach(endpoint: Address): Address;
}

export interface TalosWorld extends World {
  readonly guests: {
    readonly images: ImageSource;
    virsh(uri: string): Command;
    /** What takes the commands that go to a node, given the program. */
    talosctl(program: Command): Command;
    ownComputer(cluster: TalosCluster): Promise<OwnComputer>;
    /** Those of a host's facts that say anything about the cluster. */
    judge(facts: HostFacts): HostFacts;
  };
}

export const hasGuests = (world: World): world is TalosWorld => "guests" in world;
export const hasAws = (world: World): world is AwsWorld => "aws" in world;

export interface AwsWorld extends World {
  readonly aws: AwsSettings;
  readonly tofu: {
    /** The whole environment that OpenTofu starts from, in a cluster's working folder. */
    environment(cluster: AwsCluster, workFolder: string): Promise<Environment>;
    /** Whether `tofu init` is left out while its result still holds. */
    readonly reusesInit: boolean;
    /** Override files to put beside the rendered ones. */
    readonly overrides: Files;
    /** Whether providers that the mirror lacks may come from OpenTofu's registry. */
    readonly registry: boolean;
    /** Where the provider comes from; nothing for OpenTofu's registry. */
    mirror(): Promise<string | undefined>;
  };
  readonly machines: World["machines"] & {
    /** Called once the instances exist. */
    start(cluster: AwsCluster): Promise<void>;
    /** Called once the edges' instances exist, and the cluster lets their agents in. */
    startEdges(cluster: AwsCluster): Promise<void>;
    bootLog(cluster: AwsCluster, id: string): Promise<string>;
    /** Runs a command as root, and gives what it printed. A failure is a `KeelsonError`. */
    run(cluster: AwsCluster, id: string, command: readonly string[], signal?: AbortSignal): Promise<string>;
    /** The version that a machine reports when it was given this one. */
    buildOf(version: Version): Version;
    /** What a person types to get a shell on a machine, and to end it. Nothing when it does not run. */
    commands(id: string): { readonly shell: string; readonly end: string } | undefined;
  };
}

export interface WorldOptions extends RunOptions {
  /** Default: the real one, as the environment describes it. */
  readonly world?: World;
}

export function toolchainFor({ onEvent, signal }: RunOptions): Toolchain {
  return new Toolchain({ signal, onProgress: (message) => onEvent?.({ type: "progress", message, setup: true }) });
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

/** The user's own AWS account, libvirt hosts, folders and network. */
export function realWorld(project: Project, options: RunOptions = {}): AwsWorld & TalosWorld {
  const toolchain = toolchainFor(options);
  return {
    folder: stateFolder(project),
    lockFile: project.lockFile,
    toolchain,
    aws: {},
    tofu: {
      environment: () => Promise.resolve(process.env),
      reusesInit: true,
      overrides: new Map(),
      registry: true,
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
      buildOf: (version) => version,
      run: ({ aws }, id, command, signal) => runThroughSsm({ region: aws.region }, id, command, signal),
      bootLog: ({ aws }, id) => new Instances({ region: aws.region }).consoleOutput(id),
      commands: (id) => ({
        shell: `aws ssm start-session --target ${id}`,
        end: `aws ec2 terminate-instances --instance-ids ${id}`,
      }),
    },
    guests: {
      images: new TalosImages(IMAGE_FACTORY, join(cacheFolder(process.env), "talos"), options.signal),
      virsh: (uri) =>
        commandOf(
          "virsh",
          process.env,
          ["--quiet", `--connect=${uri}`],
          "On Debian or Ubuntu: `apt-get install libvirt-clients`.",
        ),
      talosctl: (program) => program,
      ownComputer: lookAtOwnComputer,
      judge: (facts) => facts,
    },
    passphrase: (need) => userPassphrase(process.env, need),
    keyDerivation: SLOW_DERIVATION,
    variable: (name) => process.env[name],
    reach: (endpoint) => endpoint,
  };
}
