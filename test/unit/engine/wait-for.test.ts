import { expect, test } from "vitest";
import { Run } from "../../../src/engine/run.js";
import { pending, waitFor } from "../../../src/engine/wait-for.js";
import { failure } from "../../../src/errors.js";

const awsError = (name, httpStatusCode) => Object.assign(new Error(name), { name, $metadata: { httpStatusCode } });

/** Waits for a minute of a clock that never sleeps. The last answer repeats. */
function waitThrough(...answers) {
  let now = 0;
  const sleep = async (milliseconds) => {
    now += milliseconds;
  };
  const clock = { now: () => now, sleep };
  return waitFor(new Run({}, { withheld: {}, clock }), {
    seconds: 60,
    async look() {
      const answer = answers.length > 1 ? answers.shift() : answers[0];
      if (answer instanceof Error) throw answer;
      return answer;
    },
    onTimeout: (reason) => `${reason} after ${now} ms`,
  });
}

test.for([
  awsError("RequestLimitExceeded", 400),
  awsError("InternalError", 500),
  failure("api-unreachable", "Cannot reach the API"),
])("a wait rides out %s, unless that lasts until the time is up", async (outage) => {
  expect(await waitThrough(pending(), outage, outage, "ready")).toBe("ready");
  await expect(waitThrough(pending(), outage)).rejects.toBe(outage);
});

test("a refusal ends the wait at once", async () => {
  const refusal = awsError("UnauthorizedOperation", 403);
  await expect(waitThrough(refusal, "ready")).rejects.toBe(refusal);
});

test("a time-out gets the last reason", async () => {
  expect(await waitThrough(pending("booting"), pending("joining"))).toBe("joining after 60000 ms");
});
