import type { Project } from "../config/load.js";
import type { Event } from "../engine/events.js";
import { colorsFor, isTerminal, printable, STDERR, write } from "./output.js";
import { showDiagnostics } from "./show-diagnostics.js";
import { showPlan, showStep } from "./show-results.js";

const FRAMES = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
/** In a log, how long a step runs before a line says how far it has come. */
const QUIET_TIME = 10_000;

export interface ProgressOptions {
  /** Prints every event, and not only the steps. */
  readonly verbose?: boolean;
  /** The command ends with a table of its steps, which gives the reason of each that was skipped. */
  readonly summarises?: boolean;
}

/** Shows events on standard error: one live line on a terminal, plain lines elsewhere. */
export class Progress {
  readonly #colors = colorsFor(STDERR);
  readonly #live = isTerminal(STDERR) && process.env.TERM !== "dumb";
  readonly #project: Project | undefined;
  readonly #options: ProgressOptions;
  #step: { title: string; started: number; activity: string; happened?: boolean } | undefined;
  #timer: NodeJS.Timeout | undefined;
  #lastLine = performance.now();

  constructor(project?: Project, options: ProgressOptions = {}) {
    this.#options = options;
    this.#project = project;
  }

  readonly onEvent = (event: Event): void => {
    const colors = this.#colors;
    if (event.type === "step-started") this.#begin(event.title);
    else if (event.type === "step-ended") {
      this.stop();
      const explainedLater = this.#options.summarises && event.result.status === "skipped";
      this.print(showStep(event.title, explainedLater ? { ...event.result, detail: "" } : event.result, colors));
    } else if (event.type === "notice") this.print(colors.yellow(printable(event.message)));
    else if (event.type === "plan") this.print(`\n${showPlan(event.plan, colors)}\n`);
    else if (event.type === "warnings") write(STDERR, showDiagnostics(event.diagnostics, this.#project, colors));
    else if (event.type === "progress" && (this.#options.verbose || event.setup || !this.#step)) {
      if (this.#step) this.#step.activity = "";
      this.print(`        ${printable(event.message)}`);
    } else if (this.#step) {
      this.#step.activity = printable(event.message).replaceAll("\n", " ");
      this.#step.happened = event.type === "progress";
    }
  };

  print(line: string): void {
    write(STDERR, `${this.#live ? "\r\x1b[K" : ""}${line}\n`);
    this.#lastLine = performance.now();
  }

  stop(): void {
    clearInterval(this.#timer);
    if (this.#live && this.#step) write(STDERR, "\r\x1b[K");
    this.#step = undefined;
  }

  #begin(title: string): void {
    this.stop();
    this.#step = { title, started: performance.now(), activity: "" };
    if (this.#options.verbose && !this.#live) this.print(`        ${title}…`);
    this.#timer = setInterval(() => this.#tick(), this.#live ? 100 : 1000).unref();
  }

  #tick(): void {
    if (!this.#step) return;
    const { title, started, activity } = this.#step;
    const elapsed = performance.now() - started;
    const seconds = `${Math.floor(elapsed / 1000)} s`;
    if (this.#live) {
      const line = `${FRAMES[Math.floor(elapsed / 100) % FRAMES.length]} ${title} (${seconds})  ${activity}`;
      write(STDERR, `\r\x1b[K${line.slice(0, (process.stderr.columns || 80) - 1)}`);
    } else if (performance.now() - this.#lastLine > QUIET_TIME) {
      this.print(`        ${title}${activity && `: ${activity}`} (${seconds})`);
      // Mentioned again, it would read as if it had happened twice.
      if (this.#step.happened) this.#step.activity = "";
    }
  }
}
