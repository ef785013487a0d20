/** Finds what Windows editors leave in a script that makes it fail on Linux. */

const OTHER_INTERPRETER = /^#!(?!.*\b(?:a|ba|da|k|z)?sh\b)/;
const HERE_DOCUMENT = /(?<!<)<<-?[ \t]*["'\\]?([A-Za-z_][\w.-]*)/;

/** Says what is wrong, as the rest of a sentence that starts with "The script". */
export function windowsTextFault(script: Buffer): string | undefined {
  const text = script.toString("latin1");
  if (/^(\xff\xfe|\xfe\xff|([^\0]\0){4}|(\0[^\0]){4})/.test(text)) return "is saved as UTF-16";
  if (text.startsWith("\xef\xbb\xbf")) return "starts with a byte-order mark";
  const line = firstHarmfulReturn(text);
  return line === undefined ? undefined : `has a carriage return at the end of line ${line}`;
}

/** A carriage return does no harm in a comment, a here-document, a binary payload or a language other than shell. */
function firstHarmfulReturn(text: string): number | undefined {
  const nul = text.indexOf("\0");
  const code = nul < 0 ? text : text.slice(0, text.lastIndexOf("\n", nul) + 1);
  if (text.startsWith("\x7fELF")) return undefined;
  if (!code.includes("\n")) return code.includes("\r") ? 1 : undefined;
  const lines = code.split("\n");
  if (/^#!.*\r/.test(lines[0] ?? "")) return 1;
  if (OTHER_INTERPRETER.test(code)) return undefined;
  let delimiter: string | undefined;
  for (const [index, line] of lines.entries()) {
    if (delimiter !== undefined && line.trim() !== delimiter) continue;
    if (line.trimStart().startsWith("#")) continue;
    if (line.endsWith("\r")) return index + 1;
    delimiter = HERE_DOCUMENT.exec(line)?.[1];
  }
  return undefined;
}
