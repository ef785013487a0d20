import type { Project } from "../config/load.js";
import { edgeStatus, edgeSwitchover } from "../targets/aws/edges/commands.js";
import type { EdgeStatus } from "../targets/aws/edges/inspect.js";
import { counted } from "../words.js";
import { type Flags, operate } from "./cluster-commands.js";
import { type Colors, indent, type Outcome, printable, table } from "./output.js";

export async function edgeStatusCommand(project: Project, flags: Flags): Promise<Outcome> {
  const result = await operate(project, flags, "read", "use", (options) =>
    edgeStatus(project, { ...options, edge: flags.edge }),
  );
  const text = (colors: Colors): string => result.edges.map((edge) => showEdge(edge, colors)).join("\n\n");
  return { json: result, text, exitCode: result.ok ? 0 : 1 };
}

export async function edgeSwitchoverCommand(project: Project, flags: Flags): Promise<Outcome> {
  const edge = await operate(project, flags, "switchover", "use", (options) =>
    edgeSwitchover(project, { ...options, edge: flags.edge }),
  );
  return { json: { ok: true, edges: [edge] }, text: (colors) => showEdge(edge, colors) };
}

function showEdge(
  { name, zone, publicAddress, floatingAddress, holder, machines, faults }: EdgeStatus,
  colors: Colors,
): string {
  const rows = machines.map(({ side, id = "no instance", address = "", publicAddress = "", state, listeners }) => [
    side,
    id,
    address,
    publicAddress,
    state,
    listeners === undefined ? "" : counted(listeners, "port"),
    side === holder ? "holds the floating IP" : "",
  ]);
  return [
    `${colors.bold(name)} in ${zone}: ${publicAddress ?? "no public address"}, floating IP ${floatingAddress}`,
    indent(table(rows), "  "),
    ...faults.map((fault) => `  ${colors.red(printable(fault))}`),
  ].join("\n");
}
