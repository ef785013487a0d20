/** Connects an operation to the user's terminal: its progress, its questions and the signals that stop it. */
import { closeSync } from "node:fs";
import type { Project } from "../config/load.js";
import type { Event } from "../engine/events.js";
import { failure } from "../errors.js";
import { type Activity, interrupted } from "./interruption.js";
import { isTerminal, printable } from "./output.js";
import { Progress, type ProgressOptions } from "./progress.js";
import { hasTerminal, type Prompt, runPrompt } from "./prompt.js";

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** The commands that change nothing until the user has said yes. */
const ASKS_FIRST: readonly Activity[] = ["up", "down", "restore", "unlock"];

export interface InteractionOptions extends ProgressOptions {
  /** Answers every confirmation with yes. */
  readonly yes?: boolean;
}

export interface Interaction {
  readonly run: { readonly onEvent: (event: Event) => void; readonly signal: AbortSignal };
  /** Returns undefined if the user cancels the prompt, and throws if a signal stops the run. */
  prompt<T>(show: Prompt<T>): Promise<T | undefined>;
  confirm(question: string): Promise<boolean>;
}

/** Runs an operation and shows its progress. Ctrl-C, SIGTERM and a hang-up stop it as soon as that is safe. */
export async function interact<T>(
  project: Project | undefined,
  activity: Activity,
  options: InteractionOptions,
  work: (interaction: Interaction) => Promise<T>,
): Promise<T> {
  let awaitsConfirmation = ASKS_FIRST.includes(activity);
  if (awaitsConfirmation && !options.yes && !hasTerminal()) {
    const message = `\`keelson ${activity}\` asks for confirmation before it changes anything, and there is no terminal to ask on`;
    throw failure("invalid-usage", message, "Add --yes to go ahead without the question.");
  }
  const progress = new Progress(project, options);
  const controller = new AbortController();
  const { signal } = controller;
  let prompting = false;

  const prompt = async <A>(show: Prompt<A>): Promise<A | undefined> => {
    prompting = true;
    const answer = await progress.hiddenDuring(() => runPrompt(show, signal));
    prompting = false;
    signal.throwIfAborted();
    return answer;
  };
  const confirm = async (question: string): Promise<boolean> => {
    signal.throwIfAborted();
    const agreed = options.yes || ((await prompt(yesOrNo(question))) ?? false);
    if (agreed) awaitsConfirmation = false;
    return agreed;
  };
  const stop = (): void => {
    if (signal.aborted) progress.print("Still stopping. Killing Keelson now could lose state that is not saved yet.");
    else if (!prompting) progress.print("Stopping safely…");
    controller.abort();
  };

  closeLostTerminalsAtExit();
  for (const name of SIGNALS) process.on(name, stop);
  try {
    const result = await work({ run: { onEvent: progress.onEvent, signal }, prompt, confirm });
    // A command that only reads may have taken its aborted requests for faults of the cluster.
    if (activity === "read") signal.throwIfAborted();
    return result;
  } catch (error) {
    throw signal.aborted ? interrupted(awaitsConfirmation ? "unconfirmed" : activity, error) : error;
  } finally {
    progress.stop();
    for (const name of SIGNALS) process.off(name, stop);
  }
}

/**
 * The answer ends with Enter. If one key were enough, the Enter that people type after it would be echoed during the
 * next step, and would leave that step's spinner line on the screen.
 */
function yesOrNo(question: string): Prompt<boolean> {
  return async ({ text }, streams) => {
    const answer = await text({
      ...streams,
      message: `${printable(question)} (y/N)`,
      defaultValue: "no",
      validate: (value = "") => (/^(y|yes|n|no|)$/i.test(value.trim()) ? undefined : "Type yes or no."),
    });
    return typeof answer === "string" && /^y/i.test(answer.trim());
  };
}

/** At exit, Node restores the settings of each terminal that is still open, and aborts if one has hung up. */
function closeLostTerminalsAtExit(): void {
  const terminals = [0, 1, 2].filter(isTerminal);
  process.once("exit", () => {
    for (const descriptor of terminals) if (!isTerminal(descriptor)) closeSync(descriptor);
  });
}
