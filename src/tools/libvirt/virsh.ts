import { DOMParser, type Element as XmlElement } from "@xmldom/xmldom";
import { type Element, printElement } from "../../format/xml.js";
import type { Command } from "../command.js";
import { withSecretFiles } from "../secret-files.js";

export type { XmlElement };

/** The elements at a path of children, such as `devices/disk`. */
export function all(parent: XmlElement | undefined, path: string): XmlElement[] {
  return path
    .split("/")
    .reduce(
      (found, name) => found.flatMap((one) => [...one.children].filter((child) => child.localName === name)),
      parent ? [parent] : [],
    );
}

export const textAt = (parent: XmlElement | undefined, path: string): string => all(parent, path)[0]?.textContent ?? "";

export function attributeAt(parent: XmlElement | undefined, path: string, name: string): string | undefined {
  return all(parent, path)[0]?.getAttribute(name) ?? undefined;
}

/** An upload over SSH can be slow. */
const TIMEOUT_SECONDS = 3600;

/** One libvirt host. */
export class Virsh {
  readonly #command: Command;
  readonly #folder: string;
  readonly #signal: AbortSignal | undefined;

  constructor(command: Command, folder: string, signal?: AbortSignal) {
    this.#command = command;
    this.#folder = folder;
    this.#signal = signal;
  }

  run(...args: string[]): Promise<string> {
    return this.#command(args, { timeoutSeconds: TIMEOUT_SECONDS, signal: this.#signal });
  }

  async lines(...args: string[]): Promise<string[]> {
    return (await this.run(...args)).split("\n").flatMap((line) => line.trim() || []);
  }

  async xml(...args: string[]): Promise<XmlElement> {
    return new DOMParser().parseFromString(await this.run(...args), "text/xml").documentElement as XmlElement;
  }

  /** Runs a command whose last argument is a file with this XML. */
  async runWithXml(root: Element, ...args: string[]): Promise<void> {
    await withSecretFiles(this.#folder, [printElement(root)], (paths) => this.run(...args, ...paths));
  }
}
