/** Sequences of commands whose JSON is recorded from a release, and compared in every later version. */
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { parseDocument } from "yaml";

const EXAMPLES = join(import.meta.dirname, "../../../examples");

/** An entry is a command line, or an edit of the cluster file by dotted path. */
export const TOURS = {
  offline: [
    "spot-kubeadm",
    "init new.yaml --distribution eks",
    "render --out out",
    "report --out page.html",
    "explain",
    "explain api/open",
    "completion bash",
    "status",
    { "network.nodes": "10.10.0.5/16" },
    "check",
    "render --out other",
  ],
  kubeadm: [
    "spot-kubeadm",
    "up --sandbox --yes",
    "doctor",
    "status --sandbox",
    "kubeconfig --sandbox",
    "kubeconfig --sandbox --merge",
    "outputs --sandbox",
    "backup --sandbox --list",
    "unlock --sandbox --yes",
    { "cilium.values": { greeting: "other" }, "pools.batch.labels": { tier: "other" } },
    "plan --sandbox",
    "up --sandbox --yes --timeout 2m",
    "down --sandbox --yes",
  ],
  talos: [
    "talos-libvirt",
    { "controlPlane.count": 1, "pools.workers.count": 1, linkerd: false },
    "up --sandbox --yes",
    "talosconfig --sandbox",
    "backup --sandbox --out kept.age",
    "backup --sandbox --list",
    "restore --sandbox --yes --allow-data-loss",
  ],
  edge: [
    "wavelength-eks",
    "up --sandbox --yes",
    "edge status --sandbox",
    "edge switchover --sandbox",
    "status --sandbox",
    "down --sandbox --yes",
  ],
  "kubeadm rehearsal": ["spot-kubeadm", "rehearse"],
  "eks rehearsal": ["company-eks", "rehearse"],
  "talos rehearsal": ["talos-libvirt", "rehearse"],
  "talos with guests": [
    "talos-libvirt",
    "up --sandbox --yes",
    "status --sandbox",
    "talosconfig --sandbox",
    "backup --sandbox --out kept.age",
    "backup --sandbox --list",
    "restore --sandbox --yes --allow-data-loss",
    "down --sandbox --yes",
  ],
};

/** Runs a tour with this CLI in an empty folder, and gives each command's JSON. */
export async function runTour(name, cli, cwd, env = {}) {
  const [example, ...entries] = TOURS[name];
  cpSync(EXAMPLES, cwd, { recursive: true });
  const file = parseDocument(readFileSync(join(cwd, `${example}.yaml`), "utf8"));
  const options = { cwd, env: { ...env, KUBECONFIG: join(cwd, "kubeconfig") }, stdin: "ignore", reject: false };
  const documents = {};
  for (const entry of entries) {
    writeFileSync(join(cwd, "cluster.yaml"), String(file));
    if (typeof entry === "string") {
      const { stdout, stderr } = await execa(process.execPath, [cli, ...entry.split(" "), "--json"], options);
      if (!stdout) throw new Error(stderr);
      // Not enumerable, because it is no field of the JSON.
      documents[entry] = Object.defineProperty(JSON.parse(stdout), "stderr", { value: stderr });
    } else for (const [path, value] of Object.entries(entry)) file.setIn(path.split("."), file.createNode(value));
  }
  return documents;
}

function fieldsOf(value, path) {
  if (Array.isArray(value)) return [`${path}: list`, ...value.flatMap((item) => fieldsOf(item, `${path}[]`))];
  if (typeof value !== "object" || value === null) return [`${path}: ${typeof value}`];
  return Object.entries(value).flatMap(([key, item]) => fieldsOf(item, path ? `${path}.${key}` : key));
}

/** What a program may rely on in a command's JSON. */
export function outlineOf(document) {
  return {
    ok: document.ok,
    fields: [...new Set(fieldsOf(document, ""))].sort(),
    steps: document.steps?.map(({ id }) => id) ?? [],
  };
}
