import type { Diagnostic } from "../config/diagnostic.js";

export interface StepResult {
  readonly id: string;
  readonly status: "passed" | "failed" | "skipped";
  readonly seconds: number;
  /** What came of it, why it failed, or why it was skipped. */
  readonly detail: string;
  readonly figures: Readonly<Record<string, number>>;
  /** Of a failover drill, by edge. */
  readonly traces?: Readonly<Record<string, Trace>>;
}

/** How many answers a client got around a gap between two, which starts at 0 ms. */
export interface Trace {
  readonly gapMs: number;
  readonly startMs: number;
  readonly bucketMs: number;
  readonly answers: readonly number[];
}

/** One value of a release, as JSON or as `(secret)`. A side on which it is not set is absent. */
export interface ValueChange {
  readonly path: string;
  readonly before?: string;
  readonly after?: string;
}

/** What `up` or `down` will do to one resource, release or object. */
export interface Change {
  readonly address: string;
  /** `adopt` takes a resource that the state had lost back into it. */
  readonly action: "create" | "update" | "replace" | "delete" | "adopt";
  /** For an update, the attributes that change. For a replacement, those that force it. */
  readonly attributes?: readonly string[];
  /** For a release that is updated. */
  readonly values?: readonly ValueChange[];
  /** It undoes something that was done outside Keelson. */
  readonly drift?: true;
  /** It is replaced because its creation was cut short. */
  readonly unfinished?: true;
  /** What the cluster loses by it. */
  readonly loses?: string;
}

export interface Plan {
  /** The account and the region. */
  readonly where: string;
  readonly changed: boolean;
  readonly changes: readonly Change[];
  /** Consequences that the list of changes does not show. */
  readonly notes: readonly string[];
}

/** What an operation reports as it goes. Later releases may add types. */
export type Event =
  | { readonly type: "step-started"; readonly id: string; readonly title: string }
  | { readonly type: "step-ended"; readonly title: string; readonly result: StepResult }
  /** Something got done. `setup` marks what is installed or built on this computer, once. */
  | { readonly type: "progress"; readonly message: string; readonly setup?: true }
  /** What is being waited for. Each replaces the one before. */
  | { readonly type: "waiting"; readonly message: string }
  /** Something that the user should read. */
  | { readonly type: "notice"; readonly message: string }
  | { readonly type: "warnings"; readonly diagnostics: readonly Diagnostic[] }
  | { readonly type: "plan"; readonly plan: Plan };

export interface RunOptions {
  readonly onEvent?: (event: Event) => void;
  /** Stops the operation as soon as that is safe: OpenTofu saves its state first. */
  readonly signal?: AbortSignal;
}
