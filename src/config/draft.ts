import type { Path } from "./diagnostic.js";
import { tooDeep } from "./parse-yaml.js";
import { LIMITS } from "./problems.js";
import { isMapping } from "./tree.js";

type Container = Record<string | number, unknown>;

/**
 * A working copy of the cluster file's values. Invalid values are removed from it so that the rest can still be
 * checked. The draft remembers where each remaining value was written.
 */
export class Draft {
  readonly root: unknown;
  /**
   * For a list that lost items or a mapping with a corrected key: maps each current index or key to the written one.
   */
  readonly #written = new WeakMap<object, Map<string | number, string | number>>();

  constructor(value: unknown) {
    this.root = copy(value, 0);
  }

  get(path: Path): unknown {
    return path.reduce<unknown>((value, part) => (has(value, part) ? value[part] : undefined), this.root);
  }

  set(path: Path, value: unknown): void {
    const [parent, last] = this.#split(path);
    parent[last] = value;
  }

  remove(path: Path): void {
    const [parent, last] = this.#split(path);
    if (!Array.isArray(parent)) return void delete parent[last];
    const written = parent.map((_, index) => this.#writtenPart(parent, index)).toSpliced(Number(last), 1);
    parent.splice(Number(last), 1);
    this.#written.set(parent, new Map(written.entries()));
  }

  rename(path: Path, name: string): void {
    const [parent, last] = this.#split(path);
    parent[name] = parent[last];
    delete parent[last];
    this.#written.set(parent, new Map(this.#written.get(parent)).set(name, last));
  }

  /** Converts a path in the draft to the path at which the user wrote that value. */
  asWritten(path: Path): Path {
    return path.map((part, index) => this.#writtenPart(this.get(path.slice(0, index)), part));
  }

  #writtenPart(container: unknown, part: string | number): string | number {
    return this.#written.get(Object(container))?.get(part) ?? part;
  }

  #split(path: Path): [Container, string | number] {
    return [this.get(path.slice(0, -1)) as Container, path.at(-1) ?? ""];
  }
}

function has(value: unknown, part: string | number): value is Container {
  return (isMapping(value) || Array.isArray(value)) && Object.hasOwn(value, part);
}

function copy(value: unknown, depth: number): unknown {
  if (depth > LIMITS.depth) throw tooDeep();
  if (Array.isArray(value)) return Array.from(value, (item) => copy(item ?? null, depth + 1));
  if (!isMapping(value)) return value;
  const entries = Object.entries(value).filter(([, item]) => item !== undefined);
  return Object.fromEntries(entries.map(([key, item]) => [key, copy(item, depth + 1)]));
}
