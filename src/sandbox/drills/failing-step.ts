import type { AwsCluster } from "../../cluster/model.js";
import type { Project } from "../../config/load.js";
import type { StepOutput } from "../../engine/phase.js";
import { KeelsonError } from "../../errors.js";
import { up } from "../../operations/up.js";
import { Booted } from "./booted.js";
import { demand, type Stage } from "./drill.js";

const POOL = "keelson-drill";
/** Seconds. `up` reads a console less often, so within this the node itself must have told it. */
const SOON = 15;
const STEP = 'echo "the drill fails at $EPOCHSECONDS" >&2\nexit 7\n';

function withFailingPool(project: Project, { controlPlane }: AwsCluster): Project {
  demand(project.content && controlPlane, "The file has no control plane");
  const { spec } = project.content;
  const pool = {
    instanceTypes: [...controlPlane.instanceTypes],
    publicIp: controlPlane.tier === "public",
    postBoot: [{ run: STEP }],
  };
  return { ...project, content: { ...project.content, spec: { ...spec, pools: { ...spec.pools, [POOL]: pool } } } };
}

/** Adds a pool whose step fails. The next `up` or `down` removes it. */
export async function failStep(stage: Stage, step: StepOutput): Promise<void> {
  const outcome: unknown = await up(withFailingPool(stage.project, stage.cluster), stage.options).catch(
    (error) => error,
  );
  const noticed = Date.now() / 1000;
  stage.options.signal?.throwIfAborted();
  demand(outcome instanceof Error, "`up` passed, although a step failed");
  if (!(outcome instanceof KeelsonError)) throw outcome;

  const machine = (await (await Booted.of(stage)).machines()).find(({ pool }) => pool === POOL);
  const verdict = `${machine?.id} (pool ${POOL}) failed to boot: postBoot step 1 ended with status 7`;
  const failed = /\| .*the drill fails at (\d+)/.exec(outcome.message)?.[1];
  demand(
    outcome.message.startsWith(verdict) && failed,
    `\`up\` did not name the node and show its log:\n${outcome.message}`,
  );
  const seconds = Math.round(noticed - Number(failed));
  step.figures = { secondsToNotice: seconds };
  demand(seconds <= SOON, `\`up\` failed only ${seconds} s after the step`);
  step.detail = `\`up\` named the node and showed its log, ${seconds} s after the step failed`;
}
