import { stripVTControlCharacters } from "node:util";
import { beforeEach, expect, onTestFinished, test, vi } from "vitest";
import * as output from "../../../src/cli/output.js";
import { Progress } from "../../../src/cli/progress.js";

const written = [];

beforeEach(() => {
  written.length = 0;
  vi.spyOn(output, "isTerminal").mockReturnValue(false);
  vi.spyOn(output, "write").mockImplementation((_, text) => written.push(stripVTControlCharacters(text).trim()));
  vi.useFakeTimers({ toFake: ["setInterval", "clearInterval", "performance"] });
  return () => vi.useRealTimers().restoreAllMocks();
});

function roll(options) {
  const { onEvent } = new Progress(undefined, options);
  onEvent({ type: "step-started", title: "Roll" });
  onEvent({ type: "progress", message: "Installing helm", setup: true });
  onEvent({ type: "waiting", message: "Draining a" });
  vi.advanceTimersByTime(22_000);
  for (const node of ["a", "b"]) onEvent({ type: "progress", message: `Drained ${node}` });
  vi.advanceTimersByTime(22_000);
  onEvent({ type: "step-ended", title: "Roll", result: { status: "passed", seconds: 44, detail: "" } });
}

test("a log has the steps, installations, and a line now and then that never repeats what has happened", () => {
  roll({});
  expect(written).toEqual([
    "Installing helm",
    "Roll: Draining a (11 s)",
    "Roll: Draining a (22 s)",
    "Roll: Drained b (33 s)",
    "Roll (44 s)",
    "passed  Roll (44.0 s)",
  ]);
});

test("with --verbose it has every event", () => {
  roll({ verbose: true });
  expect(written.filter((line) => !line.endsWith(" s)"))).toEqual([
    "Roll…",
    "Installing helm",
    "Drained a",
    "Drained b",
  ]);
});

test("a failed step's line leaves the reason to the error that follows", () => {
  const result = { status: "failed", seconds: 1, detail: "The quota is used up" };
  new Progress().onEvent({ type: "step-ended", title: "Apply", result });
  expect(written).toEqual(["failed  Apply (1.0 s)"]);
});

test("the spinner is erased before a prompt, and is not drawn while the prompt waits", async () => {
  output.isTerminal.mockReturnValue(true);
  vi.stubEnv("TERM", "xterm");
  onTestFinished(() => vi.unstubAllEnvs());
  const progress = new Progress();
  progress.onEvent({ type: "step-started", title: "Plan" });
  vi.advanceTimersByTime(100);
  await progress.hiddenDuring(async () => vi.advanceTimersByTime(1000));
  expect(output.write.mock.calls.map(([, text]) => text)).toEqual(["\r\x1b[K⠙ Plan (0 s)  ", "\r\x1b[K"]);
});
