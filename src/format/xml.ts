import { HEADER } from "./files.js";

type Child = Element | string | number | false | undefined;

export interface Element {
  readonly name: string;
  readonly attributes: Readonly<Record<string, string | number | undefined>>;
  readonly children: readonly Child[];
}

/** Attributes and children that are `undefined` or `false` are left out. */
export function element(name: string, attributes: Element["attributes"] = {}, ...children: Child[]): Element {
  return { name, attributes, children: children.filter((child) => child !== undefined && child !== false) };
}

const escaped = (value: unknown): string => String(value).replace(/[<>&"\n]/g, (one) => `&#${one.charCodeAt(0)};`);

export function printElement({ name, attributes, children }: Element, indent = ""): string {
  const pairs = Object.entries(attributes).filter(([, value]) => value !== undefined);
  const head = `${indent}<${name}${pairs.map(([key, value]) => ` ${key}="${escaped(value)}"`).join("")}`;
  if (children.length === 0) return `${head}/>`;
  const inner = children.map((child) =>
    typeof child === "object" ? `\n${printElement(child, `${indent}  `)}` : escaped(child),
  );
  return `${head}>${inner.join("")}${typeof children[0] === "object" ? `\n${indent}` : ""}</${name}>`;
}

export function printXml(root: Element): string {
  return `<!-- ${HEADER} -->\n${printElement(root)}\n`;
}
