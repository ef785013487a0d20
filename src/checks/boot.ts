import { USER_DATA_BYTES } from "../catalog/aws-limits.js";
import { type AwsCluster, type BootStep, type Machines, machinesOf } from "../cluster/model.js";
import type { Path } from "../config/diagnostic.js";
import { REVISIONS } from "../render/boot/revisions.js";
import { userData } from "../render/boot/user-data.js";
import { holdsPrivateKey, listOf } from "../words.js";
import { itemsAt, type Rule, writtenMachines } from "./rule.js";
import { windowsTextFault } from "./windows-text.js";

/** OpenTofu compresses with Go's gzip, whose result differs a little from zlib's. */
export const GZIP_MARGIN = 256;
/** The cluster's endpoint and CA, which the module adds, once compressed. */
const EKS_DETAILS = 1400;
/** With no more text than this of the user's own, user data fits however badly that compresses. A test holds this. */
export const SURELY_FITS = 1500;

function compressedSize(content: string | Buffer): number {
  // Loaded here, because most runs of `check` never need it.
  return process.getBuiltinModule("node:zlib").gzipSync(content).length;
}

/** What the user put into these machines' user data. */
function partsOf(cluster: AwsCluster, machines: Machines): { path: Path; name: string; content: Buffer }[] {
  const part = (path: Path, name: string, content: string | Buffer) => ({ path, name, content: Buffer.from(content) });
  const steps = itemsAt([...machines.path, "postBoot"], machines.postBoot);
  const inherited = machines.path[0] === "controlPlane";
  return [
    ...steps.map(([path, step], index) =>
      part(path, `postBoot step ${index + 1}`, "url" in step ? `${step.sha256}${step.url}` : step.script),
    ),
    part(inherited ? ["aws", "sshKeys"] : [...machines.path, "sshKeys"], "the SSH keys", machines.sshKeys.join()),
    part([...machines.path, "labels"], "the labels", Object.entries(machines.labels).join()),
    part([...machines.path, "taints"], "the taints", JSON.stringify(machines.taints)),
    part([...machines.path, "kubelet"], "the kubelet's settings", JSON.stringify(machines.kubelet)),
    ...(cluster.eks ? [] : cluster.patches).map(({ path, text }) => part(path, "a patch", text.repeat(2))),
    ...(inherited ? [part(["api", "names"], "api.names", cluster.api.names.join())] : []),
  ];
}

function stepsOf(cluster: AwsCluster): [Path, BootStep][] {
  return machinesOf(cluster).flatMap(({ path, postBoot }) => itemsAt([...path, "postBoot"], postBoot));
}

export const bootRules: readonly Rule[] = [
  {
    id: "boot/step",
    severity: "error",
    explanation:
      "A step is `{run}`, `{file}` or `{url, sha256}`. A download runs as root on every node, so it is never run without a checksum.",
    *find({ spec }) {
      for (const [at, machines] of writtenMachines(spec)) {
        for (const [path, step] of itemsAt([...at, "postBoot"], machines.postBoot)) {
          const forms = (["run", "file", "url"] as const).filter((form) => step[form] !== undefined);
          const fault = (message: string, hint: string) => ({ path, message, hint, reads: [path] });
          if (forms.length === 0) yield fault("This step has nothing to run", "Give it run, file or url.");
          else if (forms.length > 1) yield fault(`This step has ${listOf(forms)}`, "Make a step of each.");
          else if (step.url !== undefined && step.sha256 === undefined) {
            yield fault("A url needs its checksum", "Add `sha256` with what `sha256sum` prints for the download.");
          } else if (step.url === undefined && step.sha256 !== undefined) {
            yield fault("sha256 goes only with url", "Remove it.");
          }
        }
      }
    },
  },
  {
    id: "boot/secret",
    severity: "error",
    explanation: "Anyone who can describe an instance or its launch template can read its user data.",
    *find({ cluster }) {
      for (const [path, step] of stepsOf(cluster)) {
        const hint = "Keep it out of the cluster file: bake it into the image, or give it to pods as a Secret.";
        if ("url" in step) {
          if (new URL(step.url).password) yield { path, message: "This URL holds a password", hint };
        } else if (holdsPrivateKey(step.script.toString("latin1"))) {
          yield { path, message: "This step holds a private key", hint };
        }
      }
    },
  },
  {
    id: "boot/windows-text",
    severity: "error",
    allowable: true,
    explanation:
      "A node gets a script's exact bytes. Linux reads a carriage return or a byte-order mark as part of a command, and cannot run UTF-16. Keelson does not convert the script, because changed user data replaces a cluster's nodes. If a running cluster's script works as it is, allow this rule to keep its nodes.",
    *find({ cluster }) {
      for (const [path, step] of stepsOf(cluster)) {
        const fault = "url" in step ? undefined : windowsTextFault(step.script);
        const hint =
          "Save the script as UTF-8 with LF line endings and no byte-order mark. In Git, `*.sh eol=lf` in .gitattributes keeps it so.";
        if (fault) yield { path, message: `The script ${fault}, and would fail on the node`, hint };
      }
    },
  },
  {
    id: "boot/user-data-size",
    severity: "error",
    explanation:
      "EC2 takes 16,384 bytes of user data, after compression. A launch template that is too large fails only at apply.",
    *find({ cluster }) {
      if (!REVISIONS.has(cluster.bootRevision)) return;
      for (const machines of machinesOf(cluster)) {
        const parts = partsOf(cluster, machines);
        // Each part costs a path and some YAML on top of its content.
        if (parts.reduce((sum, { content }) => sum + content.length + 16, 0) <= SURELY_FITS) continue;
        const member = machines.role === "worker" ? undefined : 1;
        const size =
          compressedSize(userData(cluster, machines, member)) + GZIP_MARGIN + (cluster.eks ? EKS_DETAILS : 0);
        if (size <= USER_DATA_BYTES) continue;
        const sized = parts.map((part) => ({ ...part, size: compressedSize(part.content) }));
        const largest = sized.reduce((a, b) => (b.size > a.size ? b : a));
        yield {
          path: largest.path,
          message: `The user data is ${size} bytes compressed, and EC2's limit is ${USER_DATA_BYTES}. Its largest part is ${largest.name}, at ${largest.size} bytes`,
          hint: "Serve large scripts from a URL, as `{url, sha256}`, or bake them into an image.",
        };
      }
    },
  },
  {
    id: "lock/boot-revision",
    severity: "error",
    explanation: "The lock file pins the boot scripts, and a newer Keelson wrote it.",
    *find({ cluster: { bootRevision } }) {
      if (REVISIONS.has(bootRevision)) return;
      const message = `The lock file pins boot revision ${bootRevision}, which this Keelson does not have`;
      yield { path: [], message, hint: "Use a newer Keelson." };
    },
  },
];
