export const SECTION =
  /^(global|defaults|frontend|backend|listen|peers|resolvers|userlist|mailers|cache|ring|log-forward|log-profile|http-errors|program|crt-store|traces|fcgi-app|acme)(\s|$)/;

/**
 * Splits HAProxy configuration into sections, each a heading followed by its lines, without comments or blank lines.
 */
export function sectionsOf(text: string): string[][] {
  const sections: string[][] = [];
  for (const line of text.split("\n").map((one) => one.trim())) {
    if (line === "" || line.startsWith("#")) continue;
    if (SECTION.test(line) || sections.length === 0) sections.push([line.replace(/\s*#.*/, "")]);
    else sections.at(-1)?.push(line);
  }
  return sections;
}
