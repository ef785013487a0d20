/** Runs a prompt so that it always settles, whatever happens to the terminal. */
import { PassThrough, type Readable, type Writable } from "node:stream";

export interface PromptStreams {
  readonly input: Readable;
  readonly output: Writable;
  readonly signal: AbortSignal;
}

type Prompts = typeof import("@clack/prompts");

/** Shows one prompt on standard error. */
export type Prompt<T> = (prompts: Prompts, streams: PromptStreams) => Promise<T | symbol>;

export function hasTerminal(): boolean {
  return process.stdin.isTTY === true && process.stderr.isTTY === true;
}

/** Returns the answer, or undefined after Ctrl-C, Ctrl-D, a closed terminal or the abort of `signal`. */
export async function runPrompt<T>(show: Prompt<T>, signal: AbortSignal): Promise<T | undefined> {
  const prompts = await import("@clack/prompts");
  if (signal.aborted) return undefined;
  const { stdin, stderr } = process;
  const controller = new AbortController();
  let settled = false;
  // Deferred, because the prompt also pauses its input when it closes normally.
  const cancel = (): void => void setImmediate(() => settled || controller.abort());

  // readline rethrows its input's errors where nothing can catch them, so it reads from a copy that has none.
  const input = Object.assign(new PassThrough(), { isTTY: true, setRawMode: (raw: boolean) => stdin.setRawMode(raw) });
  // Ctrl-D and Ctrl-Z make readline pause its input without settling the prompt.
  input.on("pause", cancel);
  // The error listeners stay, because a closed terminal reports some errors after the prompt has settled.
  for (const stream of [stdin, stderr]) stream.on("error", cancel);
  stdin.on("end", cancel).pipe(input, { end: false });
  signal.addEventListener("abort", cancel);
  try {
    const answer = await show(prompts, { input, output: stderr, signal: controller.signal });
    return typeof answer === "symbol" ? undefined : answer;
  } finally {
    settled = true;
    signal.removeEventListener("abort", cancel);
    stdin.off("end", cancel).unpipe(input).pause();
  }
}
