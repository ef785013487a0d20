/** Recognises what copying from a web page or a chat leaves in YAML, on the line of a syntax error (counted from 1). */
export function pastedTextHint(text: string, line: number): string | undefined {
  const content = text.split("\n", line).at(-1) ?? "";
  if (content.startsWith("```")) return "Remove the Markdown code fence lines, which start with three backticks.";
  if (/^\s*\/\//.test(content)) return "Remove the `//` comment. A comment starts with `#` in YAML, and JSON has none.";
  if (!content.includes("\u00a0")) return undefined;
  return "Replace the no-break space on that line with an ordinary space. Text copied from a web page often has them.";
}
