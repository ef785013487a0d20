/** HTML and SVG as data. A string is always text. */

export class Markup {
  readonly source: string;

  constructor(source: string) {
    this.source = source;
  }
}

export type Content = Markup | string | number | false | undefined | readonly Content[];

const EMPTY = ["meta", "br"];

const escaped = (text: unknown): string => String(text).replace(/[<>&"]/g, (one) => `&#${one.charCodeAt(0)};`);

function print(content: Content): string {
  if (content instanceof Markup) return content.source;
  if (Array.isArray(content)) return content.map(print).join("");
  return content === undefined || content === false ? "" : escaped(content);
}

export function tag(
  name: string,
  attributes: Readonly<Record<string, string | number | undefined>> = {},
  ...content: Content[]
): Markup {
  const pairs = Object.entries(attributes).flatMap(([key, value]) =>
    value === undefined ? [] : ` ${key}="${escaped(value)}"`,
  );
  return new Markup(`<${name}${pairs.join("")}>${EMPTY.includes(name) ? "" : `${print(content)}</${name}>`}`);
}

export const code = (text: unknown): Markup => tag("code", {}, String(text));

export const lines = (items: readonly Content[]): Markup[] => items.map((item) => tag("div", {}, item));

/** Renders text in which backticks mark code. */
export const prose = (text: string): Content => text.split("`").map((part, index) => (index % 2 ? code(part) : part));

export function table(heads: readonly string[], rows: readonly (readonly Content[])[]): Markup {
  const head = tag(
    "tr",
    {},
    heads.map((text) => tag("th", { scope: "col" }, text)),
  );
  const body = rows.map((row) =>
    tag(
      "tr",
      {},
      row.map((cell) => tag("td", {}, cell)),
    ),
  );
  return tag("div", { class: "wide" }, tag("table", {}, tag("thead", {}, head), tag("tbody", {}, body)));
}

/** Renders a badge whose CSS class is the same as its text. */
export const badge = (word: string): Markup => tag("span", { class: `badge ${word}` }, word);

/** Fills a cell whose content the cluster file does not decide. */
export const NOT_KNOWN = tag("strong", {}, "not known");

export interface Section {
  readonly id: string;
  readonly title: string;
  readonly content: Content;
}
