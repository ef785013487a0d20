import { beforeEach, expect, test, vi } from "vitest";
import { interact } from "../../../src/cli/interaction.js";
import * as output from "../../../src/cli/output.js";

beforeEach(() => {
  vi.spyOn(output, "write").mockImplementation(() => undefined);
  return () => vi.restoreAllMocks();
});

/** Calls only the newest listener, so that the test runner's own listeners see no signal. */
const pressCtrlC = () => process.listeners("SIGINT").at(-1)("SIGINT");

function interrupt(activity, confirmed) {
  return interact(undefined, activity, { yes: true }, async ({ run, confirm }) => {
    if (confirmed) await confirm("Go ahead?");
    pressCtrlC();
    run.signal.throwIfAborted();
  }).catch((error) => error);
}

test.for(["up", "down", "restore"])("Ctrl-C before `%s` asks says that no change was made", async (command) => {
  expect(await interrupt(command, false)).toMatchObject({
    code: "interrupted",
    message: "Interrupted before any planned change was made.",
  });
});

test.for([
  ["up", /partly changed/],
  ["down", /already deleted is gone/],
  ["restore", /data may already be gone/],
])("Ctrl-C after the yes to `%s` says what may have happened", async ([command, message]) => {
  expect(await interrupt(command, true)).toMatchObject({
    code: "interrupted",
    message: expect.stringMatching(message),
  });
});

test("--yes does not confirm a plan after Ctrl-C", async () => {
  const confirmed = interact(undefined, "down", { yes: true }, ({ confirm }) => {
    pressCtrlC();
    return confirm("Delete?");
  });
  await expect(confirmed).rejects.toThrow("before any planned change");
});

test("after Ctrl-C, a finished change is reported, and the result of a read is not trusted", async () => {
  const finish = (activity) =>
    interact(undefined, activity, {}, async () => {
      pressCtrlC();
      return "finished";
    });
  expect(await finish("backup")).toBe("finished");
  await expect(finish("read")).rejects.toMatchObject({ code: "interrupted" });
});
