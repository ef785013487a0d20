import { messageOf } from "../errors.js";
import type { Event, RunOptions, StepResult } from "./events.js";

/** What a step can say about itself. */
export interface Remarks {
  detail: string;
  figures: Record<string, number>;
  traces?: StepResult["traces"];
  /** Why some of its work was left out. The step is then reported as skipped. */
  leftOut?: string;
}

/** One operation's steps, timed and reported. */
export class Run {
  readonly steps: StepResult[] = [];
  readonly signal: AbortSignal | undefined;
  readonly emit: (event: Event) => void;

  constructor({ onEvent, signal }: RunOptions) {
    this.emit = onEvent ?? (() => undefined);
    this.signal = signal;
  }

  async step<T>(id: string, title: string, work: (remarks: Remarks) => T | Promise<T>): Promise<T> {
    this.signal?.throwIfAborted();
    const started = performance.now();
    const remarks: Remarks = { detail: "", figures: {} };
    const seconds = (): number => Math.round((performance.now() - started) / 100) / 10;
    this.emit({ type: "step-started", id, title });
    try {
      const value = await work(remarks);
      const { leftOut, detail, figures, traces } = remarks;
      this.#end(title, {
        id,
        status: leftOut ? "skipped" : "passed",
        seconds: seconds(),
        detail: leftOut ?? detail,
        figures,
        ...(traces && { traces }),
      });
      return value;
    } catch (error) {
      const detail = this.signal?.aborted ? "Interrupted" : messageOf(error);
      this.#end(title, { id, status: "failed", seconds: seconds(), detail, figures: remarks.figures });
      throw error;
    }
  }

  /** Skips the step when there is a reason to. */
  async stepUnless(
    reason: string | undefined,
    id: string,
    title: string,
    work: (remarks: Remarks) => Promise<void>,
  ): Promise<void> {
    if (reason === undefined) await this.step(id, title, work);
    else this.skip(id, title, reason);
  }

  skip(id: string, title: string, reason: string): void {
    this.#end(title, { id, status: "skipped", seconds: 0, detail: reason, figures: {} });
  }

  notify(message: string): void {
    this.emit({ type: "notice", message });
  }

  #end(title: string, result: StepResult): void {
    this.steps.push(result);
    this.emit({ type: "step-ended", title, result });
  }
}
