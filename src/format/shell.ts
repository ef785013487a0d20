/** One word of a POSIX shell that stands for exactly this text. */
export function shellQuote(text: string): string {
  return `'${text.replaceAll("'", "'\\''")}'`;
}

/** A file of assignments for a script to source. */
export function printEnvironment(variables: Readonly<Record<string, string | number | boolean>>): string {
  return Object.entries(variables)
    .map(([name, value]) => `${name}=${shellQuote(String(value))}\n`)
    .join("");
}
