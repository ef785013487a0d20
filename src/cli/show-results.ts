import type { Change, Plan, StepResult } from "../engine/events.js";
import type { DoctorResult } from "../operations/doctor.js";
import type { Status } from "../operations/status.js";
import type { Rehearsal } from "../sandbox/rehearse.js";
import { summarise } from "../targets/aws/infrastructure/apply.js";
import { counted } from "../words.js";
import { type Colors, indent, printable, table } from "./output.js";

export function showPlan({ where, changed, changes, notes }: Plan, colors: Colors): string {
  const paints = {
    create: colors.green,
    adopt: colors.cyan,
    update: colors.yellow,
    replace: colors.red,
    delete: colors.red,
  };
  const line = ({ action, address, attributes = [], values = [], drift, unfinished, loses }: Change): string =>
    [
      `  ${paints[action](action.padEnd(7))} ${address}`,
      attributes.length > 0 ? colors.dim(` (${attributes.join(", ")})`) : "",
      unfinished ? colors.dim(" its creation was cut short") : "",
      drift ? colors.yellow(" changed outside Keelson") : "",
      loses ? colors.bold(colors.red(`\n          loses ${loses}`)) : "",
      ...values.map(({ path, before = "unset", after = "unset" }) =>
        printable(`\n            ${path}: ${before} -> ${after}`),
      ),
    ].join("");
  const summary =
    changes.length > 0 ? `Plan for ${where}: ${summarise(changes)}.` : changed ? "Only outputs change." : "No changes.";
  return [...changes.map(line), colors.bold(summary), ...notes.map((note) => `Note: ${note}`)].join("\n");
}

export function showStep(title: string, { status, seconds, detail }: StepResult, colors: Colors): string {
  const paint = { passed: colors.green, failed: colors.red, skipped: colors.yellow }[status];
  const time = status === "skipped" ? "" : colors.dim(` (${seconds.toFixed(1)} s)`);
  return `${paint(status.padEnd(7))} ${title}${detail && `: ${printable(detail).split("\n")[0]}`}${time}`;
}

export function showRehearsal({ ok, steps, standIns }: Rehearsal, colors: Colors, verbose = false): string {
  const width = Math.max(...steps.map(({ id }) => id.length));
  const rows = steps.map(({ id, status, seconds, detail }) => {
    const paint = { passed: colors.green, failed: colors.red, skipped: colors.yellow }[status];
    const time = status === "skipped" ? "" : `${seconds.toFixed(1)} s`;
    // Under the reason for a skip, an indented line only gives its particulars.
    const shown = status === "skipped" && !verbose ? detail.replace(/\n .*/g, "") : detail;
    return `  ${id.padEnd(width)}  ${paint(status.padEnd(7))}  ${time.padStart(7)}  ${printable(shown).replaceAll("\n", "\n    ")}`.trimEnd();
  });
  const skipped = steps.filter(({ status }) => status === "skipped").length;
  const verdict = `The rehearsal ${ok ? "passed" : "failed"}${skipped > 0 ? `, with ${counted(skipped, "step")} skipped` : ""}.`;
  const standing = standIns.length > 0 ? ["", "Stood in for:", ...standIns.map((text) => `  - ${text}`)] : [];
  return [colors.bold(verdict), ...rows, ...standing].join("\n");
}

export function showStatus(status: Status, colors: Colors): string {
  const layers = status.layers.map(({ id, status, detail }) => {
    const paint = { healthy: colors.green, unhealthy: colors.red, skipped: colors.yellow }[status];
    return `  ${id.padEnd(12)}  ${paint(status.padEnd(9))}  ${printable(detail).replaceAll("\n", `\n${" ".repeat(27)}`)}`;
  });
  const own = status.controlPlane.max > 0 ? [status.controlPlane] : [];
  const groups = [...own, ...status.pools].flatMap(({ name, min, max, instances }) => {
    const rows = instances.map(({ id, type, spot, zone, privateIp = "", state, node, ready }) => {
      const kubernetes = node === "joined" ? (ready ? "Ready" : "NotReady") : node === "absent" ? "no node" : node;
      return [id, spot ? `${type} (Spot)` : type, zone, privateIp, state, kubernetes];
    });
    const head = `${colors.bold(name)}: ${instances.length} of ${min === max ? min : `${min} to ${max}`}`;
    return rows.length > 0 ? [head, indent(table(rows), "  ")] : [head];
  });
  const certificates = status.certificates.map(({ name, daysLeft }) => [name, `${counted(daysLeft, "day")} left`]);
  return [
    colors.bold(`${status.name} is ${status.ok ? "healthy" : "unhealthy"}.`),
    ...layers,
    "",
    ...groups,
    ...(certificates.length > 0 ? ["", colors.bold("Certificates"), indent(table(certificates), "  ")] : []),
    ...(status.lockedBy ? ["", `Locked by ${status.lockedBy}.`] : []),
  ].join("\n");
}

export function showDoctor({ ok, tools, installer, cacheFolder }: DoctorResult): string {
  const rows = tools.map(({ name, status, wanted, version, path, purpose }) => {
    return [name, status, version ?? `wants ${wanted}`, path ?? `for ${purpose}`];
  });
  const advice = installer
    ? `Whatever is not found is installed when first needed, by ${installer}, into ${cacheFolder}.`
    : ok
      ? `Whatever is not found is installed when first needed, into ${cacheFolder}. Keelson first downloads micromamba for that.`
      : "No installer is on PATH. With micromamba, mamba or conda, Keelson installs what is missing by itself.";
  return [table(rows), "", advice].join("\n");
}
