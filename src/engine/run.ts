import { setTimeout as sleep } from "node:timers/promises";
import { failure, messageOf } from "../errors.js";
import type { Event, RunOptions, StepResult } from "./events.js";
import type { Capability, Phase, StepOutput } from "./phase.js";

export interface Clock {
  /** Milliseconds since an arbitrary start. */
  now(): number;
  sleep(milliseconds: number, signal?: AbortSignal): Promise<void>;
}

export const SYSTEM_CLOCK: Clock = {
  now: () => performance.now(),
  sleep: (milliseconds, signal) => sleep(milliseconds, undefined, { signal }),
};

/** The part of a world that only the runner reads. */
export interface RunConditions {
  /** The capabilities that this world can never provide, each with the reason. */
  readonly withheld: Readonly<Partial<Record<Capability, string>>>;
  readonly clock: Clock;
}

type Label = Pick<Phase, "id" | "title">;

/** The runner: it times and reports one operation's steps, and is the only code that skips one. */
export class Run {
  readonly steps: StepResult[] = [];
  readonly signal: AbortSignal | undefined;
  readonly clock: Clock;
  readonly emit: (event: Event) => void;
  readonly #withheld: RunConditions["withheld"];
  #omissions: { reason: string; part?: Label }[] = [];

  constructor({ onEvent, signal }: RunOptions, conditions?: RunConditions) {
    this.emit = onEvent ?? (() => undefined);
    this.signal = signal;
    this.clock = conditions?.clock ?? SYSTEM_CLOCK;
    this.#withheld = conditions?.withheld ?? {};
  }

  async step<T>(id: string, title: string, work: (step: StepOutput) => T | Promise<T>): Promise<T> {
    this.signal?.throwIfAborted();
    const started = this.clock.now();
    const output: StepOutput = { detail: "", figures: {} };
    const seconds = (): number => Math.round((this.clock.now() - started) / 100) / 10;
    this.#omissions = [];
    this.emit({ type: "step-started", id, title });
    try {
      const value = await work(output);
      const { detail, figures, traces } = output;
      const omitted = this.#reasonsFor(undefined);
      const status = omitted ? "skipped" : "passed";
      this.#end(title, {
        id,
        status,
        seconds: seconds(),
        detail: omitted || detail,
        figures,
        ...(traces && { traces }),
      });
      const parts = new Map(this.#omissions.flatMap(({ part }) => (part ? [[part.id, part.title]] : [])));
      for (const [partId, partTitle] of parts) this.skip(partId, partTitle, this.#reasonsFor(partId));
      return value;
    } catch (error) {
      const detail = this.signal?.aborted ? "Interrupted" : messageOf(error);
      this.#end(title, { id, status: "failed", seconds: seconds(), detail, figures: output.figures });
      throw error;
    }
  }

  /** Runs a phase, or skips it when it is blocked or needs a capability that is withheld. */
  async perform(phase: Phase): Promise<void> {
    const reason = phase.blockedBy ?? this.skipReason(phase.needs);
    if (reason === undefined) await this.step(phase.id, phase.title, (step) => phase.run(step));
    else this.skip(phase.id, phase.title, reason);
  }

  skipReason(needs: readonly Capability[] = []): string | undefined {
    return needs.map((capability) => this.#withheld[capability]).find((reason) => reason !== undefined);
  }

  /** Refuses an operation that is pointless without a capability, and so cannot be skipped. */
  require(capability: Capability): void {
    const reason = this.skipReason([capability]);
    if (reason === undefined) return;
    const start =
      capability === "nodes" ? "`keelson up --sandbox --nodes`" : "`keelson up --sandbox` once that is fixed";
    throw failure("unsupported", reason, `Run \`keelson down --sandbox\`, and then ${start}.`);
  }

  skip(id: string, title: string, reason: string): void {
    this.#end(title, { id, status: "skipped", seconds: 0, detail: reason, figures: {} });
  }

  /**
   * A stand-in calls this when it leaves work out, so that the current step is reported as skipped and never as passed.
   * With `part`, the rest of the step still counts, and the part is reported after it as a skipped step of its own.
   */
  omit(reason: string, part?: Label): void {
    this.#omissions.push({ reason, part });
  }

  progress(message: string): void {
    this.emit({ type: "progress", message });
  }

  waiting(message: string): void {
    this.emit({ type: "waiting", message });
  }

  notify(message: string): void {
    this.emit({ type: "notice", message });
  }

  sleep(milliseconds: number): Promise<void> {
    return this.clock.sleep(milliseconds, this.signal);
  }

  #reasonsFor(partId: string | undefined): string {
    const reasons = this.#omissions.flatMap(({ reason, part }) => (part?.id === partId ? reason : []));
    return [...new Set(reasons)].join("\n");
  }

  #end(title: string, result: StepResult): void {
    this.steps.push(result);
    this.emit({ type: "step-ended", title, result });
  }
}
