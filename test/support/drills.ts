import { compile } from "../../src/checks/compile.js";

/** Runs one of a rehearsal's drills on a persistent cluster, and returns what its step would report. */
export async function runDrill(persistent, drill, timeoutSeconds = 480) {
  const [project, sandbox, step] = [await persistent.project(), await persistent.sandbox(), {}];
  const omit = (reason) => Object.assign(step, { skipped: reason });
  const options = { world: sandbox.world, timeoutSeconds };
  await drill.run({ project, sandbox, options, omit, cluster: compile(project).cluster }, step);
  return step;
}
