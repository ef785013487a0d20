/** Scripts that run on a control plane under systemd, and so go on when Keelson is interrupted. */
import { describeMachine } from "../../../engine/health.js";
import { pending, waitFor } from "../../../engine/wait-for.js";
import { type ErrorCode, failure, KeelsonError } from "../../../errors.js";
import type { Machine } from "../../../tools/aws/instances.js";
import type { AwsContext } from "../context.js";
import runner from "./job.sh?raw";

export interface Job {
  /** Completes the sentences "Waiting for the instance to …" and "The instance could not …". */
  readonly what: string;
  /** The script must do no harm when it runs twice. */
  readonly script: string;
  /** Files for the job's working directory. SSM logs them, so they must hold no secret. */
  readonly files?: Readonly<Record<string, string>>;
}

/** How long an instance may be unreachable, such as while it restarts. */
const UNREACHABLE_TIMEOUT_MS = 180_000;

/** Waits for the jobs that a killed run has started. An instance that does not answer is assumed to have none. */
export async function awaitRunningJobs(context: AwsContext): Promise<void> {
  const { world, run, desired, timeoutSeconds } = context.session;
  const command = ["systemctl", "is-active", "--quiet", "keelson-job"];
  for (const machine of (await context.controlPlanes()).filter(({ state }) => state === "running")) {
    await waitFor(run, {
      seconds: timeoutSeconds,
      look: () =>
        world.machines.run(desired, machine.id, command, run.signal).then(
          () => pending(`Waiting for ${describeMachine(machine)} to finish the job of an earlier run`),
          () => undefined,
        ),
      onTimeout: () => undefined,
    });
  }
}

/** Runs a script as root until it ends, and gives the last line that it printed. */
export async function runJob({ session }: AwsContext, machine: Machine, { what, script, files }: Job): Promise<string> {
  const { world, run, desired, timeoutSeconds } = session;
  const encoded = Object.entries({ ...files, "run.sh": script }).flatMap(([name, text]) => [
    name,
    Buffer.from(text).toString("base64"),
  ]);
  const jobFailure = (code: ErrorCode, reason: string): KeelsonError => {
    const shell = world.machines.commands(machine.id)?.shell;
    const hint = `Read /var/lib/keelson/job/log on the instance${shell ? ` (\`${shell}\`)` : ""}, fix what it reports, and run the command again.`;
    return failure(code, `${describeMachine(machine)} could not ${what}:${reason}`, hint);
  };
  let lastAnswerAt = run.clock.now();
  let started = false;
  return waitFor(run, {
    seconds: timeoutSeconds,
    intervalMs: 1000,
    async look() {
      const command = ["bash", "-c", runner, "job", ...(started ? ["look"] : ["start", ...encoded])];
      const answer = await world.machines.run(desired, machine.id, command, run.signal).catch((error: unknown) => {
        if (!(error instanceof KeelsonError)) throw error;
        if (run.clock.now() - lastAnswerAt > UNREACHABLE_TIMEOUT_MS)
          throw jobFailure("command-failed", ` ${error.message}`);
      });
      if (answer !== undefined) lastAnswerAt = run.clock.now();
      const [state, ...lines] = answer?.trim().split("\n") ?? [];
      started ||= state === "started";
      if (state === "failed") throw jobFailure("command-failed", lines.map((line) => `\n  | ${line}`).join(""));
      return state === "succeeded"
        ? (lines.at(-1) ?? "")
        : pending(`Waiting for ${describeMachine(machine)} to ${what}`);
    },
    onTimeout() {
      throw jobFailure("timeout", ` the job is still running after ${timeoutSeconds} s`);
    },
  });
}
