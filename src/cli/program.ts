import { Argument, Command, InvalidArgumentError } from "commander";
import manifest from "../../package.json" with { type: "json" };
import type { Project } from "../config/load.js";
import type * as clusterCommands from "./cluster-commands.js";
import { checkCommand, explainCommand, renderCommand, schemaCommand } from "./offline-commands.js";
import type { Outcome } from "./output.js";

export interface Host {
  load(file: string | undefined): Promise<Project>;
  finish(outcome: Outcome): void;
}

type ClusterCommand = Exclude<keyof typeof clusterCommands, "doctorCommand" | "operate">;

const FILE = "the cluster file, or - for standard input (default: cluster.yaml, .yml, .json or .ts)";
const SANDBOX = ["--sandbox", "use the local sandbox, which lasts from `up` to `down`"] as const;
const NODES = ["--nodes", "boot the machines too, in a private network on this computer (Linux, as root)"] as const;
const VERBOSE = ["--verbose", "print every resource, release and node as it changes"] as const;
const YES = ["-y, --yes", "do not ask first"] as const;
const LOSS = ["--allow-data-loss", "go on even if the plan says that something is lost"] as const;
const UPDATE = ["--update", "move the lock file's pins to the newest image, boot scripts and add-on patches"] as const;

function seconds(text: string): number {
  const [, amount, unit] = /^(\d+)([smh]?)$/.exec(text) ?? [];
  if (amount === undefined) throw new InvalidArgumentError("Write a time such as 90s, 20m or 1h.");
  return Number(amount) * (unit === "h" ? 3600 : unit === "m" ? 60 : 1);
}

const TIMEOUT = [
  "--timeout <time>",
  "how long to wait for the API, the nodes, each drain and each release (default: 20m)",
  seconds,
] as const;

/** The commands and their flags. All but the offline ones are loaded only when they run. */
export function program({ load, finish }: Host): Command {
  const root = new Command("keelson")
    .description("One file for a whole Kubernetes platform: check it, rehearse it, build it.")
    .version(manifest.version)
    .option("--json", "print one JSON document on standard output")
    .configureHelp({ showGlobalOptions: true })
    .exitOverride();
  const onCluster = (name: string, description: string, command: ClusterCommand): Command =>
    root
      .command(name)
      .description(description)
      .argument("[file]", FILE)
      .option(...VERBOSE)
      .action(async (file: string | undefined, flags: clusterCommands.Flags) => {
        const project = await load(file);
        finish(await (await import("./cluster-commands.js"))[command](project, flags));
      });

  root
    .command("init")
    .description("write a starter file")
    .argument("[file]", "a .yaml, .json or .ts file that does not exist yet", "cluster.yaml")
    .option("--distribution <name>", "kubeadm, eks or talos; with this, nothing is asked")
    .option("--name <name>", "the cluster's name")
    .option("--region <region>", "the AWS region")
    .option("--allow-cidr <range>", "who may reach the API")
    .action(async (file: string, flags) => finish(await (await import("./init-command.js")).initCommand(file, flags)));
  root
    .command("check")
    .description("report every mistake in the file")
    .argument("[file]", FILE)
    .option("--online", "add read-only look-ups in the AWS account or on the libvirt host")
    .action(async (file: string | undefined, flags) => finish(await checkCommand(await load(file), flags)));
  root
    .command("render")
    .description("write the files that `up` would use")
    .argument("[file]", FILE)
    .requiredOption("--out <dir>", "the folder to write to")
    .action(async (file: string | undefined, flags) => finish(await renderCommand(await load(file), flags)));

  root
    .command("report")
    .description("write one HTML page about the cluster")
    .argument("[file]", FILE)
    .requiredOption("--out <file>", "the page to write")
    .action(async (file: string | undefined, flags) =>
      finish(await (await import("./report-command.js")).reportCommand(await load(file), flags)),
    );

  onCluster("rehearse", "run the cluster's whole life in a fresh local sandbox", "rehearseCommand")
    .option(...NODES)
    .option("--report <file>", "write an HTML page with the steps and the failovers")
    .option("--no-shortcuts", "run OpenTofu and its provider exactly as against AWS, with all their waits")
    .option("--strict", "fail when a step that was asked for is skipped");
  onCluster("plan", "show what `up` would change", "planCommand")
    .option(...SANDBOX)
    .option(...UPDATE)
    .option("--detailed-exitcode", "exit with 2 when there are changes");
  onCluster("up", "make the cluster match the file", "upCommand")
    .option(...SANDBOX)
    .option(NODES[0], `with --sandbox: ${NODES[1]}`)
    .option(...YES)
    .option(...UPDATE)
    .option(...LOSS)
    .option(...TIMEOUT);
  onCluster("status", "show the health of every layer", "statusCommand").option(...SANDBOX);
  onCluster("kubeconfig", "print an administrator's kubeconfig", "kubeconfigCommand")
    .option(...SANDBOX)
    .option("--merge", "add it to your own kubeconfig instead");
  onCluster("talosconfig", "print an administrator's configuration for talosctl", "talosconfigCommand").option(
    ...SANDBOX,
  );
  onCluster("outputs", "print OpenTofu's outputs", "outputsCommand").option(...SANDBOX);
  const edge = root.command("edge").description("look at the edges, or hand an edge's address over");
  for (const [name, description, command] of [
    ["status", "show who holds each floating address", "edgeStatusCommand"],
    ["switchover", "move the floating address to the other machine", "edgeSwitchoverCommand"],
  ] as const) {
    edge
      .command(name)
      .description(description)
      .argument("[file]", FILE)
      .option("--edge <name>", "which edge, if there are several")
      .option(...VERBOSE)
      .option(...SANDBOX)
      .action(async (file: string | undefined, flags: clusterCommands.Flags) => {
        const project = await load(file);
        finish(await (await import("./edge-commands.js"))[command](project, flags));
      });
  }
  onCluster("backup", "take an encrypted snapshot of etcd", "backupCommand")
    .option(...SANDBOX)
    .option("--out <file>", "also write it to this file")
    .option("--list", "list the backups instead");
  onCluster("restore", "bring the cluster back from a backup", "restoreCommand")
    .option(...SANDBOX)
    .option("--from <backup>", "the id of a backup, or its file (default: the newest)")
    .option(...YES)
    .option(...LOSS)
    .option(...TIMEOUT);
  onCluster("down", "remove the cluster", "downCommand")
    .option("--delete-backups", "delete its backups too")
    .option(...SANDBOX)
    .option(...YES);
  onCluster("unlock", "remove the lock of a run that died on another machine", "unlockCommand")
    .option(...SANDBOX)
    .option(...YES);

  root
    .command("explain")
    .description("give the reason behind a rule")
    .argument("[rule]", "such as network/overlap (default: list them all)")
    .action((id: string | undefined) => finish(explainCommand(id)));
  root
    .command("schema")
    .description("print the cluster file's JSON Schema")
    .action(async () => finish(await schemaCommand()));
  root
    .command("doctor")
    .description("show the state of the toolchain")
    .option("--install", "install what is missing now")
    .action(async (flags) => finish(await (await import("./cluster-commands.js")).doctorCommand(flags)));
  root
    .command("completion")
    .description("print a script for a shell's completion")
    .addArgument(new Argument("<shell>").choices(["bash", "zsh", "fish"]))
    .action(async (shell) => {
      const script = (await import("./completion.js")).completion(root, shell);
      finish({ json: { ok: true, script }, text: () => script });
    });
  return root;
}
