import { setTimeout as sleep } from "node:timers/promises";

export interface PollOptions {
  /** How long to keep trying. */
  readonly milliseconds: number;
  readonly interval: number;
  readonly signal?: AbortSignal;
}

/** Calls `ask` until it returns a value other than undefined. Returns undefined when the time is up. */
export async function poll<T>(
  ask: () => T | undefined | Promise<T | undefined>,
  { milliseconds, interval, signal }: PollOptions,
): Promise<T | undefined> {
  const deadline = performance.now() + milliseconds;
  for (;;) {
    signal?.throwIfAborted();
    const answer = await ask();
    const left = deadline - performance.now();
    if (answer !== undefined || left <= 0) return answer;
    await sleep(Math.min(interval, left), undefined, { signal });
  }
}
