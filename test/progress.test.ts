import { expect, onTestFinished, test, vi } from "vitest";
import { Progress } from "../src/cli/progress.js";

const written = vi.hoisted(() => []);
vi.mock("../src/cli/output.js", async (original) => ({
  ...(await original()),
  isTerminal: () => false,
  write: (_, text) => written.push(text.trim()),
}));

test("in a log, a long wait repeats what is under way, and never what has happened", () => {
  vi.useFakeTimers({ toFake: ["setInterval", "clearInterval", "performance"] });
  onTestFinished(() => vi.useRealTimers());
  const { onEvent } = new Progress();
  onEvent({ type: "step-started", title: "Roll" });
  onEvent({ type: "waiting", message: "Draining a" });
  vi.advanceTimersByTime(16_000);
  onEvent({ type: "progress", message: "Drained a" });
  vi.advanceTimersByTime(16_000);
  expect(written).toEqual(["Roll…", "Draining a (16 s)", "Drained a", "Roll (32 s)"]);
});
