/** Finds the parts of a cluster file that are too large to resolve and check in reasonable time. */
import { formatPath, type Path } from "./diagnostic.js";
import { LIMITS, type Problem } from "./problems.js";
import type { Spec } from "./schema/cluster.js";
import { isMapping } from "./tree.js";

/** Values that Keelson passes on to another program, at a cost that is linear in their size. */
const PASSED_ON = /^((cilium|linkerd|(charts|eks\.addons)\.[^.]+)\.values|pools\.[^.]+\.kubelet|.*\]\.inline)$/;

const problem = (path: Path, message: string, hint: string): Problem => {
  return { rule: "file/limit", message, hint, path, atKey: true };
};

/** Lists and mappings with too many entries. This runs before the schema is applied. */
export function* oversizedCollections(value: unknown, path: Path = []): Generator<Problem> {
  if (!Array.isArray(value) && !isMapping(value)) return;
  const name = formatPath(path);
  if (PASSED_ON.test(name)) return;
  const entries: [string | number, unknown][] = Array.isArray(value) ? [...value.entries()] : Object.entries(value);
  // Every pool may span every zone.
  const limit = Array.isArray(value) && path.at(-1) === "zones" ? LIMITS.zones : LIMITS.entries;
  if (entries.length > limit) {
    const message = `${name || "The file"} has ${entries.length} entries, and the limit is ${limit}`;
    yield problem(path, message, "Remove or merge entries.");
  } else for (const [key, item] of entries) yield* oversizedCollections(item, [...path, key]);
}

/** Values that are short to write, but that multiply into too many nodes or security group rules. */
export function* oversizedTotals({ kubernetes, controlPlane, pools = {}, edges = {} }: Spec): Generator<Problem> {
  const counts = Object.values(pools).map(({ count = 1 }) => (typeof count === "number" ? count : count.min));
  const nodes = counts.reduce((sum, count) => sum + count, controlPlane?.count ?? 1);
  if (kubernetes.distribution === "talos" && nodes > LIMITS.talosNodes) {
    const message = `The cluster would have ${nodes} nodes, and the limit is ${LIMITS.talosNodes}`;
    yield problem(["pools"], message, "Lower the pools' `count`, or split the cluster.");
  }
  const all = Object.entries(edges);
  if (all.length > LIMITS.edges) {
    const message = `The file has ${all.length} edges, and the limit is ${LIMITS.edges}`;
    yield problem(["edges"], message, "Serve more ports from fewer edges.");
    return;
  }
  for (const [name, { ports, allowCidrs = [] }] of all) {
    const rules = ports.length * allowCidrs.length;
    if (rules <= LIMITS.edgeRules) continue;
    const message = `${ports.length} ports for ${allowCidrs.length} ranges need ${rules} security group rules, and AWS allows at most ${LIMITS.edgeRules}`;
    yield problem(["edges", name, "ports"], message, "Write port ranges such as 8000-8010, or merge `allowCidrs`.");
  }
}
