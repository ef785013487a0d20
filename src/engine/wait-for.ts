import { isFailure, messageOf } from "../errors.js";
import { isTransientAwsError } from "../tools/aws/client.js";
import type { Run } from "./run.js";

/** The answer of a look that has to be repeated. */
export class Pending {
  /** What is still outstanding. The first line is shown while the wait goes on. */
  readonly reason: string;

  constructor(reason: string) {
    this.reason = reason;
  }
}

export const pending = (reason = ""): Pending => new Pending(reason);

export interface Wait<T> {
  readonly seconds: number;
  /** Default: 2000. */
  readonly intervalMs?: number;
  look(): Promise<T | Pending>;
  /** Gets the reason of the last look. It throws an error, or gives the value to go on with. */
  onTimeout(reason: string): NoInfer<T> | Promise<NoInfer<T>>;
}

const isTransient = (error: unknown): boolean => isTransientAwsError(error) || isFailure(error, "api-unreachable");

/**
 * Looks until there is an answer. An outage of AWS or of the Kubernetes API does not end the wait, but its error is
 * thrown if the outage lasts until the time is up.
 */
export async function waitFor<T>(run: Run, { seconds, intervalMs = 2000, look, onTimeout }: Wait<T>): Promise<T> {
  const deadline = run.clock.now() + seconds * 1000;
  for (;;) {
    run.signal?.throwIfAborted();
    const answer = await look().catch((error: unknown) => {
      if (!isTransient(error) || run.clock.now() >= deadline) throw error;
      return pending(messageOf(error));
    });
    if (!(answer instanceof Pending)) return answer;
    const left = deadline - run.clock.now();
    if (left <= 0) return onTimeout(answer.reason);
    if (answer.reason) run.waiting(answer.reason.split("\n", 1).join());
    await run.sleep(Math.min(intervalMs, left));
  }
}
