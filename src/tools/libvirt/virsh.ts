import { DOMParser, type Element as Found } from "@xmldom/xmldom";
import { type Element, printElement } from "../../format/xml.js";
import type { Command } from "../command.js";
import { withSecretFiles } from "../secret-files.js";

export type { Found };

/** The elements at a path of children, such as `devices/disk`. */
export function all(parent: Found | undefined, path: string): Found[] {
  return path
    .split("/")
    .reduce(
      (found, name) => found.flatMap((one) => [...one.children].filter((child) => child.localName === name)),
      parent ? [parent] : [],
    );
}

export const textAt = (parent: Found | undefined, path: string): string => all(parent, path)[0]?.textContent ?? "";

export function attributeAt(parent: Found | undefined, path: string, name: string): string | undefined {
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

  async xml(...args: string[]): Promise<Found> {
    return new DOMParser().parseFromString(await this.run(...args), "text/xml").documentElement as Found;
  }

  /** Runs a command whose last argument is a file with this XML. */
  async give(root: Element, ...args: string[]): Promise<void> {
    await withSecretFiles(this.#folder, [printElement(root)], (paths) => this.run(...args, ...paths));
  }
}
