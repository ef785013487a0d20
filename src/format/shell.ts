/** Quotes text as one literal word for a POSIX shell. */
export function shellQuote(text: string): string {
  return `'${text.replaceAll("'", "'\\''")}'`;
}

/** Prints variable assignments for a script to source. */
export function printEnvironment(variables: Readonly<Record<string, string | number | boolean>>): string {
  return Object.entries(variables)
    .map(([name, value]) => `${name}=${shellQuote(String(value))}\n`)
    .join("");
}
