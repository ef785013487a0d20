import type { AwsCluster } from "../../../cluster/model.js";
import { KeelsonError } from "../../../errors.js";
import { Instances, type Machine } from "../../../tools/aws/instances.js";
import { poll } from "../../../tools/poll.js";
import type { AwsSession } from "../context.js";
import { describeMachine } from "../instances.js";
import runner from "./job.sh?raw";

export interface Job {
  /** As in "could not …". */
  readonly what: string;
  /** It must do no harm when it runs twice. */
  readonly script: string;
  /** They are put in its working folder. SSM logs them, so they hold no secret. */
  readonly files?: Readonly<Record<string, string>>;
}

/** How long a machine may be out of reach, such as while it restarts. */
const SILENCE = 180_000;

/** Waits while a job that a killed run began is at work. A machine that does not answer is taken to have none. */
export async function awaitJobs(session: AwsSession, cluster: AwsCluster, seconds: number): Promise<void> {
  const { world, run, aws, owner } = session;
  const command = ["systemctl", "is-active", "--quiet", "keelson-job"];
  for (const machine of await new Instances(aws).of(cluster.name, owner)) {
    if (!machine.member || machine.state !== "running") continue;
    run.emit({ type: "waiting", message: `Waiting for ${describeMachine(machine)} to finish what it has begun` });
    const isIdle = (): Promise<true | undefined> =>
      world.machines.run(cluster, machine.id, command, run.signal).then(
        () => undefined,
        () => true,
      );
    await poll(isIdle, { milliseconds: seconds * 1000, interval: 2000, signal: run.signal });
  }
}

/** Runs a script as root to its end, and gives the last line that it printed. */
export async function runJob(
  { world, run }: AwsSession,
  cluster: AwsCluster,
  machine: Machine,
  { what, script, files }: Job,
  seconds: number,
): Promise<string> {
  const encoded = Object.entries({ ...files, "run.sh": script }).flatMap(([name, text]) => [
    name,
    Buffer.from(text).toString("base64"),
  ]);
  const failure = (reason: string): KeelsonError => {
    const shell = world.machines.commands(machine.id)?.shell;
    const log = shell ? ` In \`${shell}\`, the whole log is /var/lib/keelson/job/log.` : "";
    return new KeelsonError(
      `${describeMachine(machine)} could not ${what}:${reason}`,
      `Remove the cause, and run this again.${log}`,
    );
  };
  let heard = performance.now();
  let started = false;
  const look = async (): Promise<string | undefined> => {
    const command = ["bash", "-c", runner, "job", ...(started ? ["look"] : ["start", ...encoded])];
    const answer = await world.machines.run(cluster, machine.id, command, run.signal).catch((error: unknown) => {
      if (!(error instanceof KeelsonError)) throw error;
      if (performance.now() - heard > SILENCE) throw failure(` ${error.message}`);
      return undefined;
    });
    if (answer !== undefined) heard = performance.now();
    const [state, ...lines] = answer?.trim().split("\n") ?? [];
    started ||= state === "started";
    if (state === "failed") throw failure(lines.map((line) => `\n  | ${line}`).join(""));
    return state === "succeeded" ? (lines.at(-1) ?? "") : undefined;
  };
  run.emit({ type: "waiting", message: `Waiting for ${describeMachine(machine)} to ${what}` });
  const result = await poll(look, { milliseconds: seconds * 1000, interval: 1000, signal: run.signal });
  if (result === undefined) throw failure(` it is still at it after ${seconds} s`);
  return result;
}
