import type { Diagnostic } from "../config/diagnostic.js";
import type { Project } from "../config/load.js";
import { counted, holdsPrivateKey, mayBeSecret } from "../words.js";
import { type Colors, printable } from "./output.js";

const WIDEST_EXCERPT = 100;

/** The lines of a file, with `undefined` in place of each line that may contain a secret. */
function showableLines(text: string): (string | undefined)[] {
  let inKey = false;
  return text.split("\n").map((line) => {
    const hidden = inKey || mayBeSecret(line);
    if (holdsPrivateKey(line)) inKey = !/END .*PRIVATE KEY/.test(line);
    return hidden ? undefined : line;
  });
}

function excerpt(
  source: string,
  line: number,
  column: number,
  paint: (text: string) => string,
  colors: Colors,
): string[] {
  const start = column > WIDEST_EXCERPT - 20 ? column - 40 : 0;
  const shown = printable(source.slice(start, start + WIDEST_EXCERPT).replaceAll("\t", " "));
  const before = column - 1 - start;
  const word = /^("[^"]*"|'[^']*'|.+?(?=:\s|:$|[,\]}]|\s+#|\s*$))/.exec(shown.slice(before))?.[0] ?? "^";
  const gutter = " ".repeat(String(line).length);
  return [
    `  ${colors.dim(`${line} |`)} ${shown}`,
    `  ${colors.dim(`${gutter} |`)} ${" ".repeat(before)}${paint("^".repeat(word.length))}`,
  ];
}

/** Shows each diagnostic with its location, its source line, the reason and the fix. */
export function showDiagnostics(
  diagnostics: readonly Diagnostic[],
  project: Project | undefined,
  colors: Colors,
): string {
  const lines = diagnostics.length > 0 ? showableLines(project?.text ?? "") : [];

  const shown = diagnostics.map(({ severity, rule, message, hint, path, file, line, column = 1 }) => {
    const paint = severity === "error" ? colors.red : colors.yellow;
    const source = line !== undefined && file === project?.file ? lines[line - 1] : undefined;
    const place = line === undefined ? file : `${file}:${line}:${column}`;
    return [
      `${colors.bold(paint(`${severity}[${rule}]`))}: ${colors.bold(printable(message))}`,
      `  ${colors.dim("at")} ${place}${path && ` (${printable(path)})`}`,
      ...(source && line ? excerpt(source, line, column, paint, colors) : []),
      `  ${colors.cyan("fix:")} ${printable(hint)}`,
    ].join("\n");
  });
  return shown.map((text) => `${text}\n\n`).join("");
}

export function tally(diagnostics: readonly Diagnostic[]): string {
  const errors = diagnostics.filter(({ severity }) => severity === "error").length;
  const warnings = diagnostics.length - errors;
  return `${errors > 0 ? counted(errors, "error") : "no errors"}${warnings > 0 ? `, ${counted(warnings, "warning")}` : ""}`;
}
