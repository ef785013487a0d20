import type { Path, Position } from "./diagnostic.js";

/** The rules that the loader applies, with their explanations. Rules on a whole cluster are in `checks/`. */
export const LOADER_RULES = {
  "file/syntax":
    "The file must be one YAML or JSON document in UTF-8 or UTF-16, or a TypeScript module whose default export is the cluster. Nothing else can be checked until it parses.",
  "file/limit":
    "A file over 1 MiB, 64 levels or 500 pools, or whose aliases expand to over 100,000 values, is refused at once. No real cluster needs more, and such a file could exhaust memory.",
  "file/duplicate-key":
    "Most YAML and JSON readers silently keep the last of two equal keys, so a pool or a setting would vanish.",
  "file/reference": "A file that the cluster file names must be readable. Paths are relative to the cluster file.",
  "schema/unknown-key":
    "A key that Keelson does not know would do nothing. Top-level keys that start with `x-` are free, to hold anchors.",
  "schema/other-distribution": "This key belongs to another distribution, and would do nothing here.",
  "schema/missing-key": "This key has no default that would be right for everyone.",
  "schema/value": "The value is not of the kind that this key takes. `keelson schema` prints every key's type.",
  "lock/unreadable":
    "The lock file pins subnets, images and versions. Going on without it could renumber or replace what exists.",
} as const;

/** A mistake that the loader found. */
export interface Problem {
  readonly rule: keyof typeof LOADER_RULES;
  readonly message: string;
  readonly hint: string;
  readonly path: Path;
  /** Point at the key, not at its value. */
  readonly atKey?: boolean;
  /** Where it is, when the path cannot say. */
  readonly position?: Position;
}

/** Thrown inside the loader for a problem that ends the reading. */
export class Unreadable extends Error {
  readonly problem: Problem;

  constructor(rule: Problem["rule"], message: string, hint: string, position?: Position) {
    super(message);
    this.problem = { rule, message, hint, path: [], position };
  }
}

/** Why a piece of text is not a value of its kind. */
export class Invalid {
  readonly message: string;
  readonly hint: string;

  constructor(message: string, hint: string) {
    this.message = message;
    this.hint = hint;
  }
}

export const LIMITS = { bytes: 1024 * 1024, depth: 64, pools: 500, values: 100_000 } as const;
